package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Folder holds one server's scheduled backups, among any other files. It touches only those that are named as it names them.
type Folder struct {
	Dir string
	// Owner tells this server's files from those of others that share the folder.
	Owner string
}

const (
	nameTime   = "20060102T150405Z"
	nameSuffix = ".backup"
)

// Path is that of the backup that begins at a time.
func (f Folder) Path(at time.Time) string {
	return filepath.Join(f.Dir, "muster-"+f.Owner+"-"+at.UTC().Format(nameTime)+nameSuffix)
}

func (f Folder) timeOf(name string) (at time.Time, own bool) {
	at, err := time.Parse(nameTime, strings.TrimSuffix(strings.TrimPrefix(name, "muster-"+f.Owner+"-"), nameSuffix))
	return at, err == nil && name == filepath.Base(f.Path(at))
}

// Prepare makes the folder, checks that it can be written, and removes what killed backups have left in it.
func (f Folder) Prepare() error {
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		// Save writes to the file's name with a dot before it and digits after it.
		name, hidden := strings.CutPrefix(strings.TrimRight(entry.Name(), "0123456789"), ".")
		if _, own := f.timeOf(name); own && hidden && entry.Type().IsRegular() && !strings.HasSuffix(entry.Name(), nameSuffix) {
			err = errors.Join(err, os.Remove(filepath.Join(f.Dir, entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	probe, err := os.CreateTemp(f.Dir, "."+filepath.Base(f.Path(time.Time{})))
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Times lists when the backups began, oldest first.
func (f Folder) Times() (times []time.Time, err error) {
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		if at, own := f.timeOf(entry.Name()); own && entry.Type().IsRegular() && isBackup(f.Path(at)) {
			times = append(times, at)
		}
	}
	return times, err
}

func isBackup(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var found int
	_, err = fmt.Fscanf(io.LimitReader(file, 64), firstLine, &found)
	return err == nil
}

// Prune deletes the oldest backups until keep are left, one of which is the good one that has just been made.
func (f Folder) Prune(good time.Time, keep int) error {
	times, err := f.Times()
	others := slices.DeleteFunc(slices.Clone(times), func(at time.Time) bool { return f.Path(at) == f.Path(good) })
	if err == nil && len(others) == len(times) {
		err = fmt.Errorf("%s is gone", f.Path(good))
	}
	if err != nil {
		return err
	}
	for _, at := range others[:max(0, len(others)-max(0, keep-1))] {
		err = errors.Join(err, os.Remove(f.Path(at)))
	}
	return err
}
