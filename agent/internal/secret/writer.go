package secret

import (
	"io"
	"sync"
)

// Writer masks secrets in a stream, also one that is split between writes.
type Writer struct {
	to io.Writer

	mu  sync.Mutex
	set Set
	// added are not in set yet, as making a set anew for each would be quadratic.
	added []string
	// held is the end of what came, which may be the beginning of a secret.
	held string
}

// Writer returns one that must be closed.
func (s Set) Writer(to io.Writer) *Writer { return &Writer{set: s, to: to} }

// Secrets returns what is masked.
func (w *Writer) Secrets() Set {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.current()
}

// Add masks more values from now on.
func (w *Writer) Add(values []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.added = append(w.added, values...)
}

func (w *Writer) current() Set {
	w.set, w.added = w.set.With(w.added), nil
	return w.set
}

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var hidden string
	hidden, w.held = w.current().hide(w.held+string(data), true)
	_, err := io.WriteString(w.to, hidden)
	return len(data), err
}

// Close writes what was held back.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := io.WriteString(w.to, w.current().Hide(w.held))
	w.held = ""
	return err
}
