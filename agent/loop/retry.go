package loop

import (
	"context"
	"errors"
	"time"

	"muster/agent/internal/backoff"
	"muster/shared/protocol"
)

// unknownPause follows a refused signature. The server may have been restored from an old backup or
// started on the wrong data, which someone can mend, so the agent keeps its key and asks again.
const unknownPause = time.Minute

// code is the reason for a refusal, or empty for any other error.
func code(err error) string {
	if refusal, ok := errors.AsType[*protocol.Error](err); ok {
		return refusal.Code
	}
	return ""
}

// fatal reports whether the key is of no more use.
func fatal(err error) bool {
	return code(err) == protocol.CodeRevoked || code(err) == protocol.CodeCloned
}

func passing(err error) bool {
	switch code(err) {
	case "", protocol.CodeUnavailable, protocol.CodeStale, protocol.CodeBadSignature:
		return err != nil
	}
	return false
}

func (l *loop) delays() *backoff.Delays { return &backoff.Delays{Random: l.Random} }

func pauseAfter(err error, delays *backoff.Delays) time.Duration {
	if code(err) == protocol.CodeBadSignature {
		return unknownPause + delays.Next()
	}
	return delays.Next()
}

// persist calls until the server accepts, refuses for good, or ctx ends.
func (l *loop) persist(ctx context.Context, call func() error) error {
	delays := l.delays()
	for {
		err := call()
		if !passing(err) {
			return err
		}
		if err := backoff.Sleep(ctx, pauseAfter(err, delays)); err != nil {
			return err
		}
	}
}
