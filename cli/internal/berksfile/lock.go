package berksfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"muster/shared/shelf"
)

// Locked is what Lock did.
type Locked struct {
	File string
	// Written is false if the file was already right.
	Written bool
	Changes []shelf.Change
}

// Lock writes the lock beside a Berksfile, or beside the one in a folder. After an error the old lock is as it was.
func Lock(ctx context.Context, progress io.Writer, name string, update shelf.Update) (done Locked, err error) {
	if name = filepath.Clean(name); isFolder(name) {
		name = filepath.Join(name, "Berksfile")
	}
	scratch, err := os.MkdirTemp("", "muster-lock-")
	if err != nil {
		return done, err
	}
	defer os.RemoveAll(scratch)
	s := newShelf(scratch, progress)
	b, err := read(ctx, s, name)
	if err != nil {
		return done, err
	}
	text, changes, err := s.Lock(ctx, b, update)
	if err != nil {
		return done, err
	}
	done = Locked{File: name + ".lock", Changes: append([]shelf.Change{}, changes...)}
	if old, err := s.ReadText(done.File, done.File); err == nil && old == text {
		return done, nil
	}
	if err := replace(done.File, text); err != nil {
		return done, fmt.Errorf("writing %s: %w", done.File, err)
	}
	done.Written = true
	return done, nil
}

func replace(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".muster-lock-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
