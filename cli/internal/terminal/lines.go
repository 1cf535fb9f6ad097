package terminal

import (
	"bytes"
	"io"

	"muster/shared/escapes"
)

const (
	// longestLine is where a line without an end is passed on all the same.
	longestLine = 64 << 10
	// longestCode is how long the end of an escape code is waited for.
	longestCode = 1 << 20
)

// Lines passes a stream on in whole lines, or pieces of very long ones, so that a character
// or an escape code that straddles two writes is seen in one piece.
type Lines struct {
	Emit    func(text string) error
	pending []byte
}

var _ io.Writer = (*Lines)(nil)

func (l *Lines) Write(p []byte) (int, error) {
	l.pending = append(l.pending, p...)
	end := bytes.LastIndexByte(l.pending, '\n') + 1
	if len(l.pending)-end > longestLine {
		end += escapes.Finished(string(l.pending[end:]))
	}
	if len(l.pending)-end > longestCode {
		end = len(l.pending)
	}
	if end == 0 {
		return len(p), nil
	}
	text := string(l.pending[:end])
	l.pending = append(l.pending[:0], l.pending[end:]...)
	return len(p), l.Emit(text)
}

// Flush passes on a last line that has no end.
func (l *Lines) Flush() error {
	if len(l.pending) == 0 {
		return nil
	}
	text := string(l.pending)
	l.pending = nil
	return l.Emit(text)
}
