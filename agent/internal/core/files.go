package core

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"muster/agent/internal/state"
)

// readText returns a file's text, which is empty if there is no such file.
func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// follow returns the file that a path leads to. Links are read as if the root were /, so that under
// --root none leads to a file of the real host.
func follow(root state.Root, name string) (string, error) {
	const maxLinks = 40
	path, inside := root.Path(name), strings.TrimSuffix(string(root), "/")+"/"
	for range maxLinks {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		if !strings.HasPrefix(path, inside) {
			return "", fmt.Errorf("%s leads to %s, which is outside --root", root.Path(name), path)
		}
		target, err := os.Readlink(path)
		switch {
		case err != nil:
			return path, nil //nolint:nilerr // it is no link; reading it will show any other fault
		case !filepath.IsAbs(target):
			path = filepath.Join(filepath.Dir(path), target)
		case strings.HasPrefix(target, inside):
			path = filepath.Clean(target)
		default:
			path = root.Path(target)
		}
	}
	return "", fmt.Errorf("%s is a loop of links", root.Path(name))
}

// writeText replaces a file atomically. An existing file keeps its owner, mode and SELinux label, and one
// that cannot be replaced without harm, a bind mount or a hard link, is written in place.
func writeText(path, text string, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var old unix.Stat_t
	exists := unix.Lstat(path, &old) == nil && old.Mode&unix.S_IFMT == unix.S_IFREG
	if exists {
		if old.Nlink > 1 {
			return overwrite(path, text)
		}
		mode = fs.FileMode(old.Mode).Perm()
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode))
	if err == nil {
		defer func() { _ = file.Cleanup() }()
		_, err = file.WriteString(text)
	}
	if err == nil && exists {
		copyLabel(path, file.Name())
		err = file.Chown(int(old.Uid), int(old.Gid))
	}
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	if exists && (errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)) {
		return overwrite(path, text)
	}
	return err
}

func copyLabel(from, to string) {
	const name = "security.selinux"
	label := make([]byte, 256)
	if n, err := unix.Getxattr(from, name, label); err == nil {
		_ = unix.Setxattr(to, name, label[:n], 0) // the folder's default label serves too
	}
}

// overwrite never leaves the file empty, and claims its room first, so that a full disk changes nothing.
func overwrite(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, int64(len(text))); errors.Is(err, unix.ENOSPC) {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(text))), file.Sync())
}
