package loop

import (
	"context"
	"fmt"
	"time"

	"muster/agent/internal/backoff"
	"muster/shared/protocol"
)

const (
	shipEvery = time.Second
	// The last tailBytes of the allowance are held back for the end of the log, where failures are.
	tailBytes = 256 << 10
	headBytes = protocol.MaxLogBytes - tailBytes
)

// shipper sends one command's log in chunks. It starts from the first byte, since chunks may overlap.
type shipper struct {
	loop      *loop
	commandID string
	sent      int64
}

// follow ships the log as it grows, until the function that it returns is called.
func (s *shipper) follow(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for backoff.Sleep(ctx, shipEvery) == nil {
			if err := s.sendUpTo(ctx, min(s.size(), headBytes)); err != nil && !passing(err) {
				return
			}
		}
	}()
	return func() { cancel(); <-stopped }
}

// finish ships what remains. Of a log past the limit, the middle is left out.
func (s *shipper) finish(ctx context.Context) error {
	size := s.size()
	if size <= protocol.MaxLogBytes {
		return s.sendUpTo(ctx, size)
	}
	if err := s.sendUpTo(ctx, headBytes); err != nil {
		return err
	}
	gap := fmt.Appendf(nil, "\n[the log has %d bytes and the limit is %d, so its middle is only on the host]\n", size, protocol.MaxLogBytes)
	keep := int64(tailBytes - len(gap))
	tail, err := s.loop.Runner.Read(s.commandID, protocol.UploadLog, size-keep, keep)
	if err != nil {
		return err
	}
	return s.send(ctx, append(gap, tail...))
}

func (s *shipper) size() int64 { return s.loop.Runner.Size(s.commandID, protocol.UploadLog) }

func (s *shipper) sendUpTo(ctx context.Context, end int64) error {
	for s.sent < end {
		chunk, err := s.loop.Runner.Read(s.commandID, protocol.UploadLog, s.sent, min(end-s.sent, protocol.MaxLogChunkBytes))
		if err != nil {
			return err
		}
		if err := s.send(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

func (s *shipper) send(ctx context.Context, chunk []byte) error {
	err := s.loop.upload(ctx, protocol.UploadRequest{CommandID: s.commandID, Kind: protocol.UploadLog, Offset: s.sent}, chunk)
	if err == nil {
		s.sent += int64(len(chunk))
	}
	return err
}
