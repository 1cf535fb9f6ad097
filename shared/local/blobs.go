package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"muster/shared/ports"
)

// Blobs is a ports.Blobs on a folder, with one file a blob. As an http.Handler
// under BlobsPath, it serves its own signed URLs.
type Blobs struct {
	dir, scratch string
	urlKey       []byte
	now          func() time.Time
	// folders keeps Delete from removing an empty folder that a write is about to use.
	folders sync.RWMutex
	// syncing bounds the writes that are waiting for the disk, since each takes a thread.
	syncing chan struct{}
}

const syncsAtOnce = 64

// OpenBlobs opens or creates the folder. URLs are signed with urlKey.
func OpenBlobs(dir string, urlKey []byte, now func() time.Time) (*Blobs, error) {
	b := &Blobs{dir: dir, scratch: filepath.Join(dir, ".unfinished"), urlKey: urlKey, now: now, syncing: make(chan struct{}, syncsAtOnce)}
	if err := os.RemoveAll(b.scratch); err != nil {
		return nil, err
	}
	return b, os.MkdirAll(b.scratch, 0o700)
}

func (b *Blobs) path(key string) (string, error) {
	if !fs.ValidPath(key) || strings.HasPrefix(key, ".") {
		return "", fmt.Errorf("%q is not a blob's key", key)
	}
	return filepath.Join(b.dir, filepath.FromSlash(key)), nil
}

// Put implements ports.Blobs.
func (b *Blobs) Put(_ context.Context, key string, data []byte) error {
	return b.write(key, bytes.NewReader(data), func(int64) error { return nil })
}

// write stores what r gives, if accept agrees once it has all been read. The blob
// is whole and on disk when write returns, or else is not there.
func (b *Blobs) write(key string, r io.Reader, accept func(size int64) error) error {
	name, err := b.path(key)
	if err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(name, renameio.WithTempDir(b.scratch), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // what is left goes at the next start
	// Most blobs are small, and an upload may wait long for its bytes. The wrapper keeps the file from bringing a buffer of 32 KiB.
	size, err := io.CopyBuffer(struct{ io.Writer }{file}, r, make([]byte, 4<<10))
	if err != nil {
		return err
	}
	if err := accept(size); err != nil {
		return err
	}
	if err := os.Chtimes(file.Name(), time.Time{}, b.now()); err != nil {
		return err
	}
	b.syncing <- struct{}{}
	defer func() { <-b.syncing }()
	b.folders.RLock()
	defer b.folders.RUnlock()
	if err := makeFolder(filepath.Dir(name)); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(name))
}

// makeFolder is os.MkdirAll that also puts the new names on disk.
func makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(dir))
}

func syncFolder(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Open implements ports.Blobs.
func (b *Blobs) Open(_ context.Context, key string) (io.ReadCloser, error) {
	f, err := b.open(key)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (b *Blobs) open(key string) (*os.File, error) {
	name, err := b.path(key)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ports.ErrNotFound
	}
	return f, err
}

// List implements ports.Blobs.
func (b *Blobs) List(_ context.Context, prefix string) ([]string, error) {
	var keys []string
	err := fs.WalkDir(os.DirFS(b.dir), path.Dir(prefix+"x"), func(key string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == filepath.Base(b.scratch):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasPrefix(key, prefix):
			keys = append(keys, key)
		}
		return nil
	})
	slices.Sort(keys)
	return keys, err
}

// Scan implements ports.Blobs. Its order is that of a walk: by name, folder by folder.
func (b *Blobs) Scan(_ context.Context, prefix, after string, limit int) ([]ports.BlobInfo, error) {
	var page []ports.BlobInfo
	root, from := path.Dir(prefix+"x"), strings.Split(after, "/")
	err := fs.WalkDir(os.DirFS(b.dir), root, func(key string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		switch passed := slices.Compare(strings.Split(key, "/"), from) <= 0; {
		case err != nil || key == root:
		case entry.IsDir():
			if key == filepath.Base(b.scratch) || !strings.HasPrefix(key, prefix) || passed && !strings.HasPrefix(after, key+"/") {
				return fs.SkipDir
			}
		case !passed && strings.HasPrefix(key, prefix):
			if info, err = entry.Info(); err == nil {
				page = append(page, ports.BlobInfo{Key: key, Size: info.Size(), StoredAt: info.ModTime().Truncate(time.Second)})
			}
		}
		switch {
		case len(page) == limit:
			return fs.SkipAll
		case errors.Is(err, fs.ErrNotExist):
			return nil
		}
		return err
	})
	return page, err
}

// Delete implements ports.Blobs. It also removes the folders that it leaves empty.
func (b *Blobs) Delete(_ context.Context, keys []string) error {
	for _, key := range keys {
		name, err := b.path(key)
		if err != nil {
			return err
		}
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		b.folders.Lock()
		for dir := path.Dir(key); dir != "." && os.Remove(filepath.Join(b.dir, dir)) == nil; {
			dir = path.Dir(dir)
		}
		b.folders.Unlock()
	}
	return nil
}
