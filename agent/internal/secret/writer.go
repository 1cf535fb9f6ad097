package secret

import (
	"io"
	"strings"
	"sync"
)

// Writer masks secrets in a stream, also one that is split between writes.
type Writer struct {
	set Set
	to  io.Writer

	mu sync.Mutex
	// held is the end of what came, which may be the beginning of a secret.
	held string
}

// Writer returns one that must be closed.
func (s Set) Writer(to io.Writer) *Writer { return &Writer{set: s, to: to} }

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := w.held + string(data)
	cut := w.set.settled(text)
	w.held = text[cut:]
	_, err := io.WriteString(w.to, w.set.Hide(text[:cut]))
	return len(data), err
}

// Close writes what was held back.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := io.WriteString(w.to, w.set.Hide(w.held))
	w.held = ""
	return err
}

// settled is how much of a text masks alike whatever follows.
func (s Set) settled(text string) int {
	cut := len(text)
	for _, form := range s.forms {
		for at := max(0, len(text)-len(form)+1); at < cut; at++ {
			if strings.HasPrefix(form, text[at:]) {
				cut = at
			}
		}
	}
	// The cut must not fall inside a whole secret either.
	for moved := true; moved; {
		moved = false
		for _, form := range s.forms {
			from := max(0, cut-len(form)+1)
			if at := strings.Index(text[from:min(len(text), cut+len(form)-1)], form); at >= 0 && from+at < cut {
				cut, moved = from+at, true
			}
		}
	}
	return cut
}
