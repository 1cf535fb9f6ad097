package serve

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"muster/cli/internal/backup"
	"muster/shared/records"
)

// backupRetry is the longest wait after a scheduled backup has failed.
const backupRetry = 10 * time.Minute

// schedule makes backups. Each is a `muster backup` of its own, so the memory for its passphrase's hash is never the server's.
type schedule struct {
	folder         backup.Folder
	every          time.Duration
	keep           int
	passphraseFile string

	data, program, passphrase string
	db                        records.DB
}

func (s *schedule) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.folder.Dir, "backup-dir", "", "make backups in this `folder`, with the passphrase in --passphrase-file or "+backup.PassphraseVariable)
	flags.DurationVar(&s.every, "backup-every", 24*time.Hour, "how often to make one")
	flags.IntVar(&s.keep, "backup-keep", 7, "how many to keep")
	flags.StringVar(&s.passphraseFile, "passphrase-file", "", "the `file` whose first line is the backups' passphrase")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return s.check(cmd.Flags().Changed) }
}

// check reads the passphrase too, so that a schedule which cannot work stops the server from starting.
func (s *schedule) check(given func(flag string) bool) (err error) {
	if s.folder.Dir == "" {
		for _, flag := range []string{"backup-dir", "backup-every", "backup-keep", "passphrase-file"} {
			if given(flag) {
				return fmt.Errorf("--%s needs a folder for the backups: pass --backup-dir DIR", flag)
			}
		}
		return nil
	}
	if s.passphrase = os.Getenv(backup.PassphraseVariable); given("passphrase-file") {
		s.passphrase, _, err = backup.ReadPassphrase(s.passphraseFile)
	}
	switch {
	case err != nil:
		return err
	case s.passphrase == "":
		return errors.New("a backup holds secrets, so --backup-dir needs a passphrase; give one in --passphrase-file or " + backup.PassphraseVariable)
	case strings.ContainsRune(s.passphrase, 0):
		return fmt.Errorf("the passphrase in %s has a zero byte; use text", s.passphraseFile)
	case s.every < time.Second:
		return errors.New("--backup-every must be at least 1s")
	case s.keep < 1:
		return errors.New("--backup-keep must be at least 1")
	}
	if s.program, err = os.Executable(); err != nil {
		return err
	}
	if s.folder.Dir, err = filepath.Abs(s.folder.Dir); err != nil {
		return err
	}
	return os.Unsetenv(backup.PassphraseVariable) // local machines would inherit it
}

// start runs the schedule, if there is one, until the function that it returns is called.
func (s *schedule) start(ctx context.Context, p *plane, data string, figures *metrics) (stop func(), err error) {
	s.db, s.data, s.folder.Owner = p.db(), data, hex.EncodeToString(p.key.Derive("the names of backups")[:4])
	figures.queues.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "muster_last_backup_timestamp_seconds", Help: "The moment of the last good backup, or 0 if none is known.",
	}, func() float64 {
		b, _ := s.db.Backups(ctx) // one that cannot be read is not known
		return float64(max(0, b.LastAt.Unix()))
	}))
	if s.folder.Dir == "" {
		s.note(ctx, func(b *records.Backups) { b.Every, b.DueAt, b.Problem = 0, time.Time{}, "" })
		return func() {}, nil
	}
	if blobs, err := filepath.Abs(filepath.Join(data, "blobs")); err == nil && strings.HasPrefix(s.folder.Dir+"/", blobs+"/") {
		return nil, fmt.Errorf("--backup-dir is inside %s, so each backup would hold the others; choose another folder", blobs)
	}
	// A full disk may empty again, and must not keep the fleet from its server.
	if err := s.folder.Prepare(); err != nil && !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
		return nil, fmt.Errorf("--backup-dir cannot be used: %w", err)
	}
	due := s.firstDue()
	s.note(ctx, func(b *records.Backups) {
		if b.Problem != "" {
			due = now()
		}
		// Restarts must not hide that a backup has been due for long.
		if b.Every == 0 || due.After(now()) || b.DueAt.After(due) {
			b.DueAt = due
		}
		b.Every = s.every
	})
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.run(ctx, due)
	}()
	return func() { cancel(); <-done }, nil
}

// firstDue goes by the files, so that a restart neither skips a backup nor pushes older ones out with an early one.
func (s *schedule) firstDue() time.Time {
	due := now()
	times, _ := s.folder.Times() // the backup will report a folder that cannot be read
	for _, at := range times {
		if next := at.Add(s.every); at.Before(now()) && next.After(due) {
			due = next
		}
	}
	return due
}

func (s *schedule) run(ctx context.Context, due time.Time) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(due)):
		}
		began := now()
		err := s.backUp(ctx, began)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errEmpty) {
			due = now().Add(min(s.every, backupRetry))
			s.note(ctx, func(b *records.Backups) { b.DueAt, b.Problem = due, "" })
			continue
		}
		if err != nil {
			due = now().Add(min(s.every, backupRetry))
			s.note(ctx, func(b *records.Backups) { b.Problem = fmt.Sprintf("%.1000s", err) })
			slog.Error("the scheduled backup failed", "error", err)
			continue
		}
		slog.Info("made a backup", "file", s.folder.Path(began))
		due = began.Add(s.every)
		s.note(ctx, func(b *records.Backups) { b.DueAt, b.Problem = due, "" })
	}
}

// errEmpty puts a backup off. A server that has lost its records must not replace the backups that it is to be restored from.
var errEmpty = errors.New("the installation has no stacks")

func (s *schedule) backUp(ctx context.Context, began time.Time) error {
	if stacks, _, err := s.db.StackIDs(ctx, records.Page{Limit: 1}); err != nil || len(stacks) == 0 {
		return cmp.Or(err, errEmpty)
	}
	if err := s.folder.Prepare(); err != nil {
		return err
	}
	child := exec.CommandContext(ctx, s.program, "backup", "--data="+s.data, s.folder.Path(began))
	child.Env = append(child.Environ(), backup.PassphraseVariable+"="+s.passphrase)
	child.Cancel, child.WaitDelay = func() error { return child.Process.Signal(os.Interrupt) }, 2*time.Second
	var said strings.Builder
	child.Stderr = &said
	err := child.Run()
	lines := strings.Split(strings.TrimSpace(said.String()), "\n")
	last := lines[len(lines)-1]
	if err != nil {
		return fmt.Errorf("%s (%w)", cmp.Or(last, "muster backup failed"), err)
	}
	if last != "" {
		slog.Warn("the scheduled backup had something to say", "text", said.String())
	}
	if err := s.folder.Prune(began, s.keep); err != nil {
		return fmt.Errorf("the backup was made, but older ones could not be deleted: %w", err)
	}
	return nil
}

// note may fail on a full disk. `muster doctor` then finds the backup overdue.
func (s *schedule) note(ctx context.Context, change func(*records.Backups)) {
	if err := s.db.ChangeBackups(ctx, change); err != nil {
		slog.Error("recording how backups stand failed", "error", err)
	}
}
