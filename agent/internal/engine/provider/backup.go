package provider

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// backUp copies a file to its own path under the backup folder, and keeps only the newest copies.
// Sensitive content is never copied: it must not outlive its removal.
func backUp(r Request, path string, keep int) error {
	if keep <= 0 || r.BackupPath == "" || r.Sensitive || r.HeldSecret != nil && r.HeldSecret(path) {
		return nil
	}
	dir, name := filepath.Split(filepath.Join(r.Parent.Abs(r.BackupPath), filepath.Clean(path)) + ".chef-")
	if err := copyPrivately(path, dir+name+time.Now().UTC().Format("20060102150405.000000")); err != nil {
		return fmt.Errorf("backing up %s (backup false does without): %w", path, err)
	}
	entries, err := os.ReadDir(dir)
	for i := len(entries) - 1; i >= 0; i-- {
		if !strings.HasPrefix(entries[i].Name(), name) {
			continue
		}
		if keep--; keep < 0 {
			err = errors.Join(err, os.Remove(dir+entries[i].Name()))
		}
	}
	return err
}

func copyPrivately(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
