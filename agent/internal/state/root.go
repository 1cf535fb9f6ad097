// Package state keeps the agent's files: where they are, their format, and the locks on them.
package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Root is the absolute folder that stands for / for the agent's state and core setup's files.
type Root string

// NewRoot interprets --root. Links are resolved, so that one folder has one name, even before it exists.
func NewRoot(dir string) (Root, error) {
	if dir == "" {
		return "/", nil
	}
	path, err := filepath.Abs(dir)
	for missing := ""; err == nil; path = filepath.Dir(path) {
		var resolved string
		if resolved, err = filepath.EvalSymlinks(path); err == nil {
			return Root(filepath.Join(resolved, missing)), nil
		}
		if errors.Is(err, fs.ErrNotExist) {
			missing, err = filepath.Join(filepath.Base(path), missing), nil
		}
	}
	return "", fmt.Errorf("finding the folder of --root: %w", err)
}

// IsHost reports whether the root is the real one.
func (r Root) IsHost() bool { return r == "/" }

// Path places one of the host's paths under the root.
func (r Root) Path(name string) string { return filepath.Join(string(r), name) }

// State is a path in the agent's private folder.
func (r Root) State(name ...string) string {
	return filepath.Join(r.Path("var/lib/muster"), filepath.Join(name...))
}

// Logs is the folder of the runs' logs.
func (r Root) Logs() string { return r.Path("var/log/muster") }

// Cache is the recipes' file_cache_path. It is outside the private folder, because recipes hand
// files in it to other users.
func (r Root) Cache() string { return r.Path("var/cache/muster") }

// Folder is one of the agent's own folders.
type Folder struct {
	Path string
	Mode fs.FileMode
}

// Folders lists the agent's own folders.
func (r Root) Folders() []Folder {
	return []Folder{{r.State(), 0o700}, {r.Logs(), 0o700}, {r.Cache(), 0o755}}
}

// Make creates the folder if need be, and sets its mode.
func (f Folder) Make() error {
	if err := os.MkdirAll(f.Path, 0o755); err != nil {
		return err
	}
	return os.Chmod(f.Path, f.Mode)
}

// Prepare makes the agent's own folders.
func (r Root) Prepare() error {
	for _, folder := range r.Folders() {
		if err := folder.Make(); errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("making the agent's folders: %w; run as root, or name a folder of yours with --root", err)
		} else if err != nil {
			return fmt.Errorf("making the agent's folders: %w", err)
		}
	}
	return nil
}
