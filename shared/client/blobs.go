package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/shared/operator"
	"muster/shared/protocol"
)

const blobTimeout = 15 * time.Minute

// Download fetches a blob, and refuses one that does not have its digest.
func (c *Client) Download(ctx context.Context, blob operator.Blob) (content []byte, err error) {
	err = c.retry(ctx, reads, func() error {
		content, err = c.transfer(ctx, http.MethodGet, blob.Url, nil, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	if got := Digest(content); got != blob.Sha256 {
		return nil, fmt.Errorf("a download is damaged: its SHA-256 is %s, not %s", got, blob.Sha256)
	}
	return content, nil
}

// UploadCookbooks gives the server an archive, unless it has that one already.
func (c *Client) UploadCookbooks(ctx context.Context, archive []byte) error {
	request := operator.CreateCookbooksUploadRequest{Sha256: Digest(archive), Size: int64(len(archive))}
	// A blob is named by its content, so both steps can be repeated.
	upload, err := call(ctx, c, operator.CreateCookbooksUpload, request)
	if err != nil || upload.Url == "" {
		return err
	}
	return c.retry(ctx, reads, func() error {
		_, err := c.transfer(ctx, http.MethodPut, upload.Url, upload.Headers, archive)
		return err
	})
}

func (c *Client) transfer(ctx context.Context, method, location string, headers map[string]string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, blobTimeout)
	defer cancel()
	req, err := c.blobRequest(ctx, method, location, headers, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return c.send(req)
}

func (c *Client) blobRequest(ctx context.Context, method, location string, headers map[string]string, body io.Reader) (*http.Request, error) {
	if target, err := url.Parse(location); err == nil && !target.IsAbs() {
		endpoint, err := c.Endpoint()
		if err != nil {
			return nil, &fault{err, true}
		}
		location = endpoint.String() + "/" + strings.TrimPrefix(location, "/")
	}
	req, err := http.NewRequestWithContext(ctx, method, location, body)
	if err != nil {
		return nil, err
	}
	if err := protocol.CheckTransport(req.URL); err != nil {
		return nil, err
	}
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	return req, nil
}

// LogReader copies a command's log piece by piece, each byte once.
type LogReader struct {
	Client    *Client
	CommandID string
	// TailBytes, if set, leaves out all but this many last bytes of what the first Copy finds.
	TailBytes int64

	offset int64
}

// Copy writes what has been shipped since the last call, and says whether that
// was the end. After an error it can be called again, and loses nothing.
func (r *LogReader) Copy(ctx context.Context, w io.Writer) (complete bool, err error) {
	for {
		request := operator.DescribeCommandLogRequest{CommandId: r.CommandID, Offset: r.offset, TailBytes: r.TailBytes}
		log, err := call(ctx, r.Client, operator.DescribeCommandLog, request)
		if err != nil {
			return false, err
		}
		if r.TailBytes > 0 {
			r.offset, r.TailBytes = max(0, log.Size-r.TailBytes), 0
		}
		before := r.offset
		for _, chunk := range log.Chunks {
			if err := r.copyChunk(ctx, w, chunk); err != nil {
				return false, err
			}
		}
		if r.offset >= log.Size || r.offset == before {
			return log.Complete, nil
		}
	}
}

func (r *LogReader) copyChunk(ctx context.Context, w io.Writer, chunk operator.LogChunk) error {
	if chunk.Offset+chunk.Size <= r.offset {
		return nil
	}
	content, err := r.Client.Download(ctx, chunk.Blob)
	if err != nil {
		return err
	}
	return r.place(w, chunk.Offset, content)
}

// place writes what is new of the content at an offset.
func (r *LogReader) place(w io.Writer, offset int64, content []byte) error {
	if gap := offset - r.offset; gap > 0 {
		if _, err := fmt.Fprintf(w, "\n[%d bytes of the log never arrived]\n", gap); err != nil {
			return err
		}
		r.offset = offset
	}
	n, err := w.Write(content[min(r.offset-offset, int64(len(content))):])
	r.offset += int64(n)
	return err
}

// LogPart is a stretch of a command's log.
type LogPart struct {
	Text []byte
	// From and To bound the stretch in the whole log, whose length is Size.
	From, To, Size int64
	// Complete says that the whole log will not grow.
	Complete bool
}

// ReadLog fetches the bytes of a log from an offset, up to a number of them. A negative offset asks for the last ones.
func (c *Client) ReadLog(ctx context.Context, commandID string, from, most int64) (LogPart, error) {
	request := operator.DescribeCommandLogRequest{CommandId: commandID, Offset: from}
	if from < 0 {
		request.Offset, request.TailBytes = 0, most
	}
	var text bytes.Buffer
	for part := (LogPart{From: from, To: from}); ; request.Offset, request.TailBytes = part.To, 0 {
		log, err := call(ctx, c, operator.DescribeCommandLog, request)
		if err != nil {
			return part, err
		}
		if part.From < 0 {
			part.From = max(0, log.Size-most)
		}
		end := min(part.From+most, log.Size)
		chunks := slices.DeleteFunc(log.Chunks, func(chunk operator.LogChunk) bool { return chunk.Offset >= end })
		// A slow run ships many small chunks.
		contents := make([][]byte, len(chunks))
		var group errgroup.Group
		group.SetLimit(8)
		for n, chunk := range chunks {
			group.Go(func() (err error) {
				contents[n], err = c.Download(ctx, chunk.Blob)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return part, err
		}
		joined := LogReader{offset: max(part.From, part.To)}
		for n, chunk := range chunks {
			_ = joined.place(&text, chunk.Offset, contents[n][:min(int64(len(contents[n])), end-chunk.Offset)]) // a buffer takes all
		}
		part.Text, part.To, part.Size, part.Complete = text.Bytes(), joined.offset, log.Size, log.Complete
		if part.To >= end || len(chunks) == 0 {
			return part, nil
		}
	}
}

// DescribeReport fetches a command's protocol.Report.
func (c *Client) DescribeReport(ctx context.Context, commandID string) ([]byte, error) {
	log, err := call(ctx, c, operator.DescribeCommandLog, operator.DescribeCommandLogRequest{CommandId: commandID, TailBytes: 1})
	if err != nil {
		return nil, err
	}
	if log.Report == nil {
		return nil, fmt.Errorf("the command %s has no report, as when that was too big; see its log", commandID)
	}
	return c.Download(ctx, *log.Report)
}
