package loop

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"muster/shared/protocol"
)

const (
	// maxPuts bounds the tries at a blob store that fails while the server itself answers.
	maxPuts = 6
	// exitGrace is how long a stopping agent tries to hand in a result. The journal keeps it otherwise.
	exitGrace = 3 * time.Second
	// maxFailureText keeps a result well under protocol.MaxRequestBytes, even when fully escaped.
	maxFailureText = 8 << 10
)

// deliver sends the rest of the log, the report, the node and then the entry's result.
// A blob that cannot be delivered is left out.
func (l *loop) deliver(ctx context.Context, log *shipper) error {
	id, result := l.entry.CommandID, *l.entry.Result
	if err := log.finish(ctx); err != nil && ctx.Err() == nil {
		l.Log.Warn("the log was not delivered in full", "command", id, "error", err)
	}
	result.ReportSHA256 = l.uploadWhole(ctx, protocol.UploadReport, protocol.MaxReportBytes)
	result.NodeSHA256 = l.uploadWhole(ctx, protocol.UploadNode, protocol.MaxNodeBytes)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := l.persist(ctx, func() error {
		return l.Server.Finish(ctx, protocol.FinishRequest{CommandID: id, Result: result})
	})
	if passing(err) || fatal(err) {
		return err
	}
	if err != nil {
		l.Log.Warn("the server refused the result", "command", id, "error", err)
	}
	l.entry.Delivered = true
	l.save()
	l.Runner.Discard(id)
	return nil
}

func (l *loop) deliverBeforeExit(ctx context.Context) {
	if l.entry.Result == nil || l.entry.Delivered {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), exitGrace)
	defer cancel()
	if l.deliver(ctx, &shipper{loop: l, commandID: l.entry.CommandID}) != nil {
		l.Log.Warn("the result will be delivered when the agent next starts", "command", l.entry.CommandID)
	}
}

// uploadWhole returns the digest of the blob, or nothing if the server does not have it.
func (l *loop) uploadWhole(ctx context.Context, kind protocol.UploadKind, limit int64) string {
	id := l.entry.CommandID
	size := l.Runner.Size(id, kind)
	if size == 0 {
		return ""
	}
	if size > limit {
		l.Log.Warn("the blob is too large to deliver", "command", id, "kind", kind, "bytes", size, "limit", limit)
		return ""
	}
	blob, err := l.Runner.Read(id, kind, 0, size)
	if err == nil {
		err = l.upload(ctx, protocol.UploadRequest{CommandID: id, Kind: kind}, blob)
	}
	if err != nil {
		l.Log.Warn("the blob was not delivered", "command", id, "kind", kind, "error", err)
		return ""
	}
	return digest(blob)
}

func (l *loop) upload(ctx context.Context, request protocol.UploadRequest, blob []byte) error {
	request.SHA256, request.Size = digest(blob), int64(len(blob))
	var (
		puts   int
		putErr error
	)
	err := l.persist(ctx, func() error {
		to, err := l.Server.Upload(ctx, request)
		if err != nil {
			return err
		}
		putErr = l.Server.Put(ctx, to, blob)
		// A store that says that it is unavailable, as for a full disk, will be back.
		if puts++; puts < maxPuts || code(putErr) == protocol.CodeUnavailable {
			return putErr
		}
		return nil
	})
	if err != nil {
		return err
	}
	return putErr
}

func digest(blob []byte) string { return fmt.Sprintf("%x", sha256.Sum256(blob)) }

// brief cuts the middle out of long texts. The whole of them is in the log.
func brief(f protocol.Failure) *protocol.Failure {
	for _, text := range []*string{&f.Message, &f.Resource, &f.File} {
		if s := *text; len(s) > maxFailureText {
			*text = strings.ToValidUTF8(s[:maxFailureText/2]+" [...] "+s[len(s)-maxFailureText/2:], "")
		}
	}
	return &f
}
