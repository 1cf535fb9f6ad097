package local

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"muster/shared/ports"
	"muster/shared/protocol"
)

// BlobsPath is the route under which signed URLs lie.
const BlobsPath = "/blobs/"

// DownloadURL implements ports.Blobs. The URL is relative to the endpoint.
func (b *Blobs) DownloadURL(_ context.Context, key string) (string, error) {
	return b.sign(http.MethodGet, key, url.Values{}), nil
}

// UploadURL implements ports.Blobs. The URL is relative to the endpoint.
func (b *Blobs) UploadURL(_ context.Context, key, sha string, size int64) (protocol.Upload, error) {
	return protocol.Upload{URL: b.sign(http.MethodPut, key, url.Values{"sha256": {sha}, "size": {strconv.FormatInt(size, 10)}})}, nil
}

func (b *Blobs) sign(method, key string, terms url.Values) string {
	terms.Set("expires", strconv.FormatInt(b.now().Add(ports.URLLifetime).Unix(), 10))
	terms.Set("signature", b.signature(method, key, terms))
	return (&url.URL{Path: BlobsPath + key, RawQuery: terms.Encode()}).String()
}

func (b *Blobs) signature(method, key string, terms url.Values) string {
	mac := hmac.New(sha256.New, b.urlKey)
	fmt.Fprintf(mac, "%q %q %q", method, key, terms.Encode())
	return hex.EncodeToString(mac.Sum(nil))
}

func (b *Blobs) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, terms := strings.TrimPrefix(r.URL.Path, BlobsPath), r.URL.Query()
	signature := terms.Get("signature")
	terms.Del("signature")
	expires, _ := strconv.ParseInt(terms.Get("expires"), 10, 64)
	if !hmac.Equal([]byte(signature), []byte(b.signature(r.Method, key, terms))) || b.now().Unix() > expires {
		http.Error(w, "the URL has expired, or its signature is wrong", http.StatusForbidden)
		return
	}
	var err error
	if r.Method == http.MethodPut {
		err = b.receive(key, terms, r.Body)
	} else {
		err = b.send(key, w, r)
	}
	switch {
	case err == nil:
	case errors.Is(err, ports.ErrNotFound):
		http.Error(w, "there is no such blob", http.StatusNotFound)
	case errors.Is(err, errOtherBytes):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case ports.IsFull(err):
		slog.Error("storing a blob failed", "key", key, "error", err)
		http.Error(w, ports.FullMessage, http.StatusInsufficientStorage)
	default:
		slog.Error("moving a blob failed", "key", key, "error", err)
		http.Error(w, "the blob could not be moved; the server's log says why", http.StatusInternalServerError)
	}
}

var errOtherBytes = errors.New("the upload does not have the size and SHA-256 that were announced")

func (b *Blobs) receive(key string, terms url.Values, body io.Reader) error {
	want, _ := strconv.ParseInt(terms.Get("size"), 10, 64)
	hash := sha256.New()
	return b.write(key, io.TeeReader(io.LimitReader(body, want+1), hash), func(size int64) error {
		if size != want || hex.EncodeToString(hash.Sum(nil)) != terms.Get("sha256") {
			return errOtherBytes
		}
		return nil
	})
}

func (b *Blobs) send(key string, w http.ResponseWriter, r *http.Request) error {
	f, err := b.open(key)
	if err != nil {
		return err
	}
	defer f.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, "", time.Time{}, f)
	return nil
}
