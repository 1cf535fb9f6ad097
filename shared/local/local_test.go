package local

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"muster/events"
	"muster/shared/ports"
	"muster/shared/ports/contract"
)

func TestStore(t *testing.T) {
	contract.Store(t, func(t *testing.T) (ports.Store, func() []events.Event) {
		var streamed []events.Event
		store, err := OpenStore(filepath.Join(t.TempDir(), "db"), func(batch []events.Event) { streamed = append(streamed, batch...) })
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { store.Close() })
		return store, func() []events.Event { return streamed }
	})
}

func TestANewerStoreIsRefusedByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	store, err := OpenStore(path, nil)
	if err == nil {
		err = store.db.Update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("2")) })
	}
	if err != nil || store.Close() != nil {
		t.Fatal(err)
	}
	if _, err := OpenStore(path, nil); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func serveBlobs(t *testing.T, now func() time.Time) (*Blobs, string) {
	blobs, err := OpenBlobs(t.TempDir(), []byte("key"), now)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(blobs)
	t.Cleanup(server.Close)
	return blobs, server.URL
}

func TestBlobs(t *testing.T) {
	blobs, endpoint := serveBlobs(t, time.Now)
	contract.Blobs(t, blobs, endpoint)
}

func TestASignedURLAllowsOnlyWhatWasSigned(t *testing.T) {
	var clock atomic.Int64
	blobs, endpoint := serveBlobs(t, func() time.Time { return time.Unix(clock.Load(), 0) })
	upload, _ := blobs.UploadURL(t.Context(), "a/b", fmt.Sprintf("%x", sha256.Sum256([]byte("right"))), 5)
	try := func(what, method, url, body string, want int) {
		t.Helper()
		if status, _ := contract.Fetch(t, method, endpoint, url, nil, body); status != want {
			t.Errorf("%s: got %d, want %d", what, status, want)
		}
	}
	try("other bytes", http.MethodPut, upload.URL, "wrong", http.StatusBadRequest)
	try("more bytes", http.MethodPut, upload.URL, "right!", http.StatusBadRequest)
	try("another key", http.MethodPut, strings.Replace(upload.URL, "a/b", "a/c", 1), "right", http.StatusForbidden)
	try("another method", http.MethodGet, upload.URL, "", http.StatusForbidden)
	clock.Store(int64(ports.URLLifetime.Seconds()) + 1)
	try("too late", http.MethodPut, upload.URL, "right", http.StatusForbidden)
	if keys, err := blobs.List(t.Context(), ""); len(keys) > 0 || err != nil {
		t.Errorf("refused uploads left %v (%v)", keys, err)
	}
}
