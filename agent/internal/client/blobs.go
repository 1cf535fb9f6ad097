package client

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"

	"muster/agent/internal/backoff"
	"muster/shared/protocol"
)

const (
	putTimeout = 2 * time.Minute
	// stallTimeout ends a download that has stopped moving, however large it is.
	stallTimeout = time.Minute
	// maxMismatches tells damage on the way from a blob that is wrong where it is stored.
	maxMismatches = 3
)

var errMismatch = errors.New("the download does not match its SHA-256")

// Put stores a blob.
func (l *Link) Put(ctx context.Context, to protocol.Upload, blob []byte) error {
	ctx, cancel := context.WithTimeout(ctx, putTimeout)
	defer cancel()
	body, err := l.transfer(ctx, http.MethodPut, to.URL, to.Headers, bytes.NewReader(blob))
	if err != nil {
		return err
	}
	return body.Close()
}

// File is where Fetch puts a blob.
type File interface {
	io.WriterAt
	Truncate(size int64) error
}

// Fetch fills a file with a blob of at most limit bytes, checks its digest, and rewinds the file.
// It writes passing faults to log, and tries again until ctx ends.
func (l *Link) Fetch(ctx context.Context, from protocol.Download, limit int64, file File, log io.Writer) error {
	var delays backoff.Delays
	for mismatches := 0; ; {
		err := l.fetchOnce(ctx, from, limit, file)
		if errors.Is(err, errMismatch) {
			mismatches++
		}
		_, refused := errors.AsType[*protocol.Error](err)
		_, local := errors.AsType[*fs.PathError](err)
		if err == nil || refused || local || mismatches == maxMismatches || ctx.Err() != nil {
			return err
		}
		fmt.Fprintf(log, "a download failed, and will be tried again: %v\n", err)
		if err := backoff.Sleep(ctx, delays.Next()); err != nil {
			return err
		}
	}
}

func (l *Link) fetchOnce(ctx context.Context, from protocol.Download, limit int64, file File) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := time.AfterFunc(stallTimeout, cancel)
	defer stall.Stop()
	body, err := l.transfer(ctx, http.MethodGet, from.URL, nil, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := file.Truncate(0); err != nil {
		return err
	}
	// Writing at offsets leaves the file's own position at its start.
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(file, 0), hash, progress{stall}), io.LimitReader(body, limit+1))
	switch {
	case err != nil:
		return err
	case size > limit:
		return refuse(fmt.Sprintf("the download is larger than the limit of %d bytes", limit))
	case fmt.Sprintf("%x", hash.Sum(nil)) != from.SHA256:
		return fmt.Errorf("%w, %s", errMismatch, from.SHA256)
	}
	return nil
}

type progress struct{ stall *time.Timer }

func (p progress) Write(data []byte) (int, error) {
	p.stall.Reset(stallTimeout)
	return len(data), nil
}

// transfer makes a request to a signed URL, which its errors never repeat.
func (l *Link) transfer(ctx context.Context, method, target string, headers map[string]string, body io.Reader) (io.ReadCloser, error) {
	if !strings.HasPrefix(target, "https://") && !strings.HasPrefix(target, "http://") {
		target = l.endpoint.String() + "/" + strings.TrimPrefix(target, "/")
	}
	request, err := http.NewRequestWithContext(ctx, method, target, body)
	if err != nil {
		return nil, refuse("the server gave a blob's URL that is not valid")
	}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := (&http.Client{Transport: l}).Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if err != nil {
		return nil, fmt.Errorf("reaching %s: %w", request.URL.Host, err)
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	response.Body.Close()
	message := fmt.Sprintf("%s answered %s", request.URL.Host, response.Status)
	if response.StatusCode == http.StatusInsufficientStorage {
		return nil, &protocol.Error{Code: protocol.CodeUnavailable, Message: message}
	}
	if busy(response.StatusCode) {
		return nil, errors.New(message)
	}
	return nil, refuse(message)
}
