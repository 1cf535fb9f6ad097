package memory

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"muster/events"
	"muster/shared/ports"
	"muster/shared/ports/contract"
)

func TestStore(t *testing.T) {
	contract.Store(t, func(*testing.T) (ports.Store, func() []events.Event) {
		var streamed []events.Event
		return NewStore(func(batch []events.Event) { streamed = append(streamed, batch...) }), func() []events.Event { return streamed }
	})
}

func TestBlobs(t *testing.T) {
	var blobs Blobs
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := KeyOf(r.URL.Path)
		if r.Method == http.MethodPut {
			data, _ := io.ReadAll(r.Body) // the contract compares what arrived
			_ = blobs.Put(r.Context(), key, data)
		} else if blob, err := blobs.Open(r.Context(), key); err == nil {
			_, _ = io.Copy(w, blob)
		}
	}))
	defer server.Close()
	contract.Blobs(t, &blobs, server.URL)
}
