package backup

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAFolderDeletesOnlyItsOwnOldBackupsAndLeftovers(t *testing.T) {
	i := empty(t).fill(1, 1, 1)
	good, err := os.ReadFile(i.save())
	i.must(err)
	f := Folder{Dir: t.TempDir(), Owner: "ours"}
	day := func(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }
	hidden := func(f Folder) string { return filepath.Join(f.Dir, "."+filepath.Base(f.Path(day(1)))+"12345") }
	want := map[string]bool{
		f.Path(day(3)): true, // the newest, by a clock that was set back
		f.Path(day(4)): false, f.Path(day(5)): false, f.Path(day(6)): true, hidden(f): false,
		f.Path(day(1)) + ".kept": true, filepath.Join(f.Dir, "shop.backup"): true,
		Folder{f.Dir, "theirs"}.Path(day(1)): true, hidden(Folder{f.Dir, "theirs"}): true,
	}
	for path := range want {
		i.must(os.WriteFile(path, good, 0o600))
	}
	i.must(os.WriteFile(f.Path(day(1)), []byte("notes"), 0o600))
	i.must(os.Symlink(f.Path(day(6)), f.Path(day(2))))
	want[f.Path(day(1))], want[f.Path(day(2))] = true, true

	if err := f.Prune(day(9), 1); err == nil {
		t.Error("it pruned for a backup that is not there")
	}
	i.must(f.Prepare())
	i.must(f.Prune(day(3), 2))
	got := map[string]bool{}
	for path := range want {
		_, err := os.Lstat(path)
		got[path] = err == nil
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
