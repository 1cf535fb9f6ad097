package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"

	"muster/shared/operator"
)

// ErrBlobGone says that a blob was deleted after it was listed.
var ErrBlobGone = errors.New("the blob is gone")

// patiently is for the many calls of a backup or a restore, all of which can be repeated: one spell of throttling must not undo an hour's work.
func patiently(try func() error) (err error) {
	for range 8 {
		if err = try(); !IsPassing(err) {
			break
		}
	}
	return err
}

func callPatiently[Request, Result any](ctx context.Context, c *Client, o operator.Typed[Request, Result], request Request) (result Result, err error) {
	err = patiently(func() (err error) {
		result, err = call(ctx, c, o, request)
		return err
	})
	return result, err
}

// BeginBackup opens a snapshot of the records.
func (c *Client) BeginBackup(ctx context.Context) (operator.BeginBackupResult, error) {
	return callPatiently(ctx, c, operator.BeginBackup, operator.Empty{})
}

// EndBackup gives a snapshot up, and has all of it deleted.
func (c *Client) EndBackup(ctx context.Context, req operator.EndBackupRequest) error {
	for {
		if result, err := callPatiently(ctx, c, operator.EndBackup, req); err != nil || !result.More {
			return err
		}
	}
}

// RecordBackup tells the installation of a good backup.
func (c *Client) RecordBackup(ctx context.Context, req operator.RecordBackupRequest) error {
	_, err := callPatiently(ctx, c, operator.RecordBackup, req)
	return err
}

// ExportRecords fetches a page of a backup.
func (c *Client) ExportRecords(ctx context.Context, req operator.ExportRequest) (operator.ExportRecordsResult, error) {
	return callPatiently(ctx, c, operator.ExportRecords, req)
}

// ExportBlobs lists a page of a backup's blobs.
func (c *Client) ExportBlobs(ctx context.Context, req operator.ExportRequest) (operator.ExportBlobsResult, error) {
	return callPatiently(ctx, c, operator.ExportBlobs, req)
}

// BeginRestore closes an empty installation for a restore.
func (c *Client) BeginRestore(ctx context.Context, req operator.BeginRestoreRequest) (operator.BeginRestoreResult, error) {
	return call(ctx, c, operator.BeginRestore, req)
}

// RestoreStep calls one of the operations that take an operator.RestoreRequest.
func (c *Client) RestoreStep(ctx context.Context, operation string, req operator.RestoreRequest) (operator.RestoreResult, error) {
	step := operator.ImportRecords // all the steps have its types and traits
	step.Name = operation
	return callPatiently(ctx, c, step, req)
}

// FetchBlob streams a blob into a file at an offset, and returns its SHA-256.
func (c *Client) FetchBlob(ctx context.Context, blob operator.BackupBlob, to io.WriterAt, offset int64) (sha string, err error) {
	err = c.stream(ctx, func(ctx context.Context) error {
		req, err := c.blobRequest(ctx, http.MethodGet, blob.Url, nil, nil)
		if err != nil {
			return err
		}
		resp, err := c.http.Do(req)
		if err != nil {
			return c.unreachable(req.URL, err)
		}
		defer resp.Body.Close()
		switch status := resp.StatusCode; {
		case status == http.StatusNotFound:
			return ErrBlobGone
		case status == http.StatusTooManyRequests, status >= 500:
			return &fault{fmt.Errorf("%s answered %s", req.URL.Host, resp.Status), true}
		case status != http.StatusOK:
			return fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)
		}
		hash, body := sha256.New(), &watchedReader{Reader: resp.Body}
		if _, err = io.CopyN(io.MultiWriter(io.NewOffsetWriter(to, offset), hash), body, blob.Size); err != nil && body.failed {
			return c.unreachable(req.URL, err)
		}
		sha = hex.EncodeToString(hash.Sum(nil))
		return err
	})
	return sha, err
}

// watchedReader tells the network's faults, which may pass, from those of the disk.
type watchedReader struct {
	io.Reader
	failed bool
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.failed = r.failed || err != nil && n == 0
	return n, err
}

// PutBlob streams a blob out of a file, from an offset.
func (c *Client) PutBlob(ctx context.Context, blob operator.BackupBlob, from io.ReaderAt, offset int64) error {
	return c.stream(ctx, func(ctx context.Context) error {
		req, err := c.blobRequest(ctx, http.MethodPut, blob.Url, blob.Headers, io.NewSectionReader(from, offset, blob.Size))
		if err != nil {
			return err
		}
		if req.ContentLength = blob.Size; blob.Size == 0 {
			req.Body = http.NoBody
		}
		_, err = c.send(req)
		return err
	})
}

func (c *Client) stream(ctx context.Context, try func(context.Context) error) error {
	return patiently(func() error {
		return c.retry(ctx, reads, func() error {
			ctx, cancel := context.WithTimeout(ctx, blobTimeout)
			defer cancel()
			return try(ctx)
		})
	})
}
