package contract

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"muster/shared/ports"
)

// Blobs tests an empty ports.Blobs, whose relative URLs lie under endpoint.
func Blobs(t *testing.T, blobs ports.Blobs, endpoint string) {
	ctx := t.Context()
	read := func(key string) string {
		t.Helper()
		r, err := blobs.Open(ctx, key)
		must(t, err)
		defer r.Close()
		data, err := io.ReadAll(r)
		must(t, err)
		return string(data)
	}
	if _, err := blobs.Open(ctx, "a/none"); !errors.Is(err, ports.ErrNotFound) {
		t.Errorf("opening a missing blob: %v", err)
	}
	for _, key := range []string{"a/b/2", "a/b/1", "a/bc", "a/c", "a/b/1"} {
		must(t, blobs.Put(ctx, key, []byte(key)))
	}
	if got := read("a/b/2"); got != "a/b/2" {
		t.Errorf("read %q", got)
	}
	for prefix, want := range map[string][]string{"a/b/": {"a/b/1", "a/b/2"}, "a/b": {"a/b/1", "a/b/2", "a/bc"}, "a/c": {"a/c"}, "z/": nil} {
		if got, err := blobs.List(ctx, prefix); err != nil || !slices.Equal(got, want) {
			t.Errorf("listing %s: got %v (%v), want %v", prefix, got, err, want)
		}
	}

	url, err := blobs.DownloadURL(ctx, "a/c")
	must(t, err)
	if status, body := Fetch(t, http.MethodGet, endpoint, url, nil, ""); status != http.StatusOK || body != "a/c" {
		t.Errorf("the download gave %d, %q", status, body)
	}
	upload, err := blobs.UploadURL(ctx, "up/load", fmt.Sprintf("%x", sha256.Sum256([]byte("right"))), 5)
	must(t, err)
	if status, body := Fetch(t, http.MethodPut, endpoint, upload.URL, upload.Headers, "right"); status != http.StatusOK {
		t.Fatalf("the upload gave %d, %q", status, body)
	}
	if got := read("up/load"); got != "right" {
		t.Errorf("the upload stored %q", got)
	}
	scanAndDelete(t, blobs)
}

func scanAndDelete(t *testing.T, blobs ports.Blobs) {
	ctx := t.Context()
	must(t, blobs.Put(ctx, "a/b.d", []byte("a/b.d")))
	// scan goes by pages of two, and may delete each before it asks for the next.
	scan := func(prefix string, deleting bool, want ...string) {
		t.Helper()
		var got []string
		for after := ""; ; after = got[len(got)-1] {
			page, err := blobs.Scan(ctx, prefix, after, 2)
			must(t, err)
			if len(page) == 0 {
				break
			}
			for _, blob := range page {
				if got = append(got, blob.Key); len(page) > 2 || blob.StoredAt.IsZero() || blob.Key[0] == 'a' && blob.Size != int64(len(blob.Key)) {
					t.Errorf("a page of %d has %+v", len(page), blob)
				}
			}
			if deleting {
				must(t, blobs.Delete(ctx, append([]string{"a/none"}, got...)))
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("scanning %q: got %v, want %v", prefix, got, want)
		}
	}
	scan("", false, "a/b.d", "a/b/1", "a/b/2", "a/bc", "a/c", "up/load")
	scan("z/", false)
	scan("a/b", true, "a/b.d", "a/b/1", "a/b/2", "a/bc")
	scan("", false, "a/c", "up/load")
	if _, err := blobs.Open(ctx, "a/b/1"); !errors.Is(err, ports.ErrNotFound) {
		t.Errorf("opening a deleted blob: %v", err)
	}
	must(t, blobs.Delete(ctx, nil))
	must(t, blobs.Put(ctx, "a/b/1", []byte("a/b/1")))
	scan("a/b/", false, "a/b/1")
}

// Fetch uses a signed URL.
func Fetch(t *testing.T, method, endpoint, url string, headers map[string]string, body string) (status int, reply string) {
	t.Helper()
	if strings.HasPrefix(url, "/") {
		url = endpoint + url
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(data)
}
