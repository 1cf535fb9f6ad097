package core

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// All below a home folder is its user's to change at any moment. So each name there is opened
// relative to a folder that is already open, and none is followed if it is a link.
const (
	keysFolder  = ".ssh"
	keysFile    = "authorized_keys"
	keysHeading = "# Muster replaces this file. Change the keys with `muster users add`.\n"

	asFolder = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
)

// openKeysFolder opens the user's .ssh. With create, it makes one in place of nothing, a link or a file.
func (s *accounts) openKeysFolder(who login, create bool) (fd int, err error) {
	path, err := s.home(who)
	if err != nil {
		return 0, err
	}
	home, err := unix.Open(path, asFolder, 0)
	if err != nil {
		return 0, fmt.Errorf("opening %s: %w", path, err)
	}
	defer unix.Close(home)
	fd, err = unix.Openat(home, keysFolder, asFolder, 0)
	if create && err != nil {
		_ = unix.Unlinkat(home, keysFolder, 0) // Mkdirat says if something is still in the way
		if err = unix.Mkdirat(home, keysFolder, 0o700); err == nil {
			fd, err = unix.Openat(home, keysFolder, asFolder, 0)
		}
		if err == nil {
			if err = unix.Fchown(fd, s.owner(who), -1); err != nil {
				unix.Close(fd)
			}
		}
	}
	if err != nil {
		return 0, fmt.Errorf("opening %s/%s: %w", path, keysFolder, err)
	}
	return fd, nil
}

// readKeys returns "" if there is nothing, and an error for whatever is not a plain file of keys.
func (s *accounts) readKeys(who login) (string, error) {
	folder, err := s.openKeysFolder(who, false)
	fd := 0
	if err == nil {
		defer unix.Close(folder)
		fd, err = unix.Openat(folder, keysFile, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	file := os.NewFile(uintptr(fd), keysFile)
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", errors.Join(err, errors.New(keysFile+" is not a file"))
	}
	text, err := io.ReadAll(io.LimitReader(file, 64<<10))
	return string(text), err
}

// writeKeys replaces the user's keys atomically. An empty text removes the file.
func (s *accounts) writeKeys(who login, text string) error {
	folder, err := s.openKeysFolder(who, true)
	if err != nil {
		return err
	}
	defer unix.Close(folder)
	if text == "" {
		if err := unix.Unlinkat(folder, keysFile, 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("removing %s: %w", keysFile, err)
		}
		return nil
	}
	draft := keysFile + "." + rand.Text()
	fd, err := unix.Openat(folder, draft, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return fmt.Errorf("writing %s: %w", keysFile, err)
	}
	file := os.NewFile(uintptr(fd), keysFile)
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Chown(s.owner(who), -1), file.Sync(), file.Close()); err == nil {
		err = unix.Renameat(folder, draft, folder, keysFile)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", keysFile, errors.Join(err, unix.Unlinkat(folder, draft, 0)))
	}
	return nil
}
