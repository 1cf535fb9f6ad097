package serve

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/cli/internal/backup"
	"muster/shared/operator"
)

func TestTheMetricsHaveTheNewestGoodBackup(t *testing.T) {
	s := newScraped(t)
	stop, err := new(schedule).start(t.Context(), s.plane, t.TempDir(), s.figures)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	viewer := basic(s.key("viewer", operator.LevelShow))
	s.scrape(viewer, http.StatusOK, "muster_last_backup_timestamp_seconds 0")
	newest := now().Add(-time.Hour)
	for _, at := range []time.Time{newest, newest.Add(-time.Hour)} { // a slow backup can end after a later one
		must(s, operator.RecordBackup, operator.RecordBackupRequest{TakenAt: operator.Time{Time: at.Truncate(time.Second)}})
		s.scrape(viewer, http.StatusOK, fmt.Sprint("muster_last_backup_timestamp_seconds ", float64(newest.Unix())))
	}
}

// keepingOne returns a schedule that has made one backup, and whose `muster backup` is a shell script.
func keepingOne(t *testing.T, p *plane, script string) (s schedule, made []time.Time) {
	s = schedule{db: p.db(), keep: 1, folder: backup.Folder{Dir: t.TempDir(), Owner: "own"}, program: filepath.Join(t.TempDir(), "muster")}
	err := errors.Join(
		os.WriteFile(s.program, []byte("#!/bin/sh\n"+script), 0o700),
		os.WriteFile(s.folder.Path(now().Add(-time.Hour)), []byte("muster-backup 1\n"), 0o600),
	)
	if made, _ = s.folder.Times(); err != nil || len(made) != 1 {
		t.Fatalf("the folder has %v: %v", made, err)
	}
	return s, made
}

func TestAServerThatLostItsRecordsKeepsItsBackups(t *testing.T) {
	p, err := openPlane(t.TempDir(), time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	defer p.close()
	s, before := keepingOne(t, p, `echo muster-backup 1 >"$3"`)
	err = s.backUp(t.Context(), now())
	if after, _ := s.folder.Times(); !errors.Is(err, errEmpty) || !slices.Equal(after, before) {
		t.Errorf("without stacks, it gave %v and left %v of %v", err, after, before)
	}
	s.db = newScraped(t).db()
	err = s.backUp(t.Context(), now())
	if after, _ := s.folder.Times(); err != nil || len(after) != 1 || slices.Equal(after, before) {
		t.Errorf("with stacks, it gave %v and left %v of %v", err, after, before)
	}
}

func TestAScheduledBackupThatFindsTheDiskFullSaysSoAndDeletesNone(t *testing.T) {
	s, before := keepingOne(t, newScraped(t).plane, "LC_ALL=C cat \"$0\" >/dev/full")
	err := s.backUp(t.Context(), now())
	if after, _ := s.folder.Times(); !strings.Contains(fmt.Sprint(err), "No space left") || !slices.Equal(after, before) {
		t.Errorf("it gave %v and left %v of %v", err, after, before)
	}
}
