package shelf

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// cache is a folder of archives, or "" for none. Each lies at HASH-OF-KEY/HASH-OF-CONTENT, so one rename
// stores it, and damage shows. It only saves time, so no fault of it is an error.
type cache string

func (c cache) folder(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(string(c), hex.EncodeToString(sum[:]))
}

// find returns the file, or "". It removes one that is damaged.
func (c cache) find(key string) string {
	if c == "" {
		return ""
	}
	entries, _ := os.ReadDir(c.folder(key))
	for _, entry := range entries {
		path, hash := filepath.Join(c.folder(key), entry.Name()), sha256.New()
		if entry.Type().IsRegular() && copyFile(hash, path) == nil && hex.EncodeToString(hash.Sum(nil)) == entry.Name() {
			return path
		}
		_ = os.RemoveAll(path)
	}
	return ""
}

func (c cache) drop(key string) { _ = os.RemoveAll(c.folder(key)) }

func (c cache) store(key string, write func(io.Writer) error) {
	if c == "" || os.MkdirAll(string(c), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(string(c), "partial-")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	if errors.Join(write(io.MultiWriter(file, hash)), file.Close()) != nil {
		return
	}
	if os.MkdirAll(c.folder(key), 0o700) != nil { // something else is in its place
		c.drop(key)
		_ = os.Mkdir(c.folder(key), 0o700)
	}
	_ = os.Rename(file.Name(), filepath.Join(c.folder(key), hex.EncodeToString(hash.Sum(nil))))
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

func archiveFolder(to io.Writer, folder string) error {
	zipper, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(zipper)
	return errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close(), zipper.Close())
}
