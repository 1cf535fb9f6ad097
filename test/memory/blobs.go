package memory

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/shared/ports"
	"muster/shared/protocol"
)

// Blobs is a ports.Blobs whose URLs are a slash and the key, and are not signed. Its zero value is empty.
type Blobs struct {
	mu    sync.Mutex
	keys  []string // in order
	blobs map[string]blob
}

type blob struct {
	data     []byte
	storedAt time.Time
}

// KeyOf returns the key that a URL names.
func KeyOf(url string) string { return strings.TrimPrefix(url, "/") }

// Put implements ports.Blobs.
func (b *Blobs) Put(_ context.Context, key string, data []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.blobs == nil {
		b.blobs = map[string]blob{}
	}
	if n, found := slices.BinarySearch(b.keys, key); !found {
		b.keys = slices.Insert(b.keys, n, key)
	}
	b.blobs[key] = blob{data, time.Now().Truncate(time.Second)}
	return nil
}

// Open implements ports.Blobs.
func (b *Blobs) Open(_ context.Context, key string) (io.ReadCloser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	found, ok := b.blobs[key]
	if !ok {
		return nil, ports.ErrNotFound
	}
	return io.NopCloser(bytes.NewReader(found.data)), nil
}

// List implements ports.Blobs.
func (b *Blobs) List(ctx context.Context, prefix string) (keys []string, err error) {
	all, err := b.Scan(ctx, prefix, "", -1)
	for _, info := range all {
		keys = append(keys, info.Key)
	}
	return keys, err
}

// Scan implements ports.Blobs.
func (b *Blobs) Scan(_ context.Context, prefix, after string, limit int) (page []ports.BlobInfo, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n, _ := slices.BinarySearch(b.keys, max(prefix, after+"\x00"))
	for _, key := range b.keys[n:] {
		if !strings.HasPrefix(key, prefix) || len(page) == limit {
			break
		}
		page = append(page, ports.BlobInfo{Key: key, Size: int64(len(b.blobs[key].data)), StoredAt: b.blobs[key].storedAt})
	}
	return page, nil
}

// Delete implements ports.Blobs.
func (b *Blobs) Delete(_ context.Context, keys []string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range keys {
		if n, found := slices.BinarySearch(b.keys, key); found {
			b.keys = slices.Delete(b.keys, n, n+1)
			delete(b.blobs, key)
		}
	}
	return nil
}

// DownloadURL implements ports.Blobs.
func (b *Blobs) DownloadURL(_ context.Context, key string) (string, error) { return "/" + key, nil }

// UploadURL implements ports.Blobs.
func (b *Blobs) UploadURL(_ context.Context, key, _ string, _ int64) (protocol.Upload, error) {
	return protocol.Upload{URL: "/" + key}, nil
}
