package lifecycle

import (
	"sync"

	rules "muster/shared/lifecycle"
)

// Looks lets the handlers of one process look at a stack one at a time. Its zero value is ready.
//
// While one looks, one more waits, and the rest leave their hints with that one. So a slow look holds up two handlers at most.
type Looks struct{ stacks sync.Map }

type stackLooks struct {
	looking sync.Mutex

	mu      sync.Mutex
	hints   rules.StackHints
	waiting bool
}

// do calls look with these hints among others, or leaves that to the caller that is waiting. l may be nil.
func (l *Looks) do(stackID string, hints rules.StackHints, look func(rules.StackHints) error) error {
	if l == nil {
		return look(hints)
	}
	found, _ := l.stacks.LoadOrStore(stackID, &stackLooks{})
	s := found.(*stackLooks)
	s.mu.Lock()
	s.hints.Add(hints)
	another := s.waiting
	s.waiting = true
	if s.mu.Unlock(); another {
		return nil
	}

	s.looking.Lock()
	defer s.looking.Unlock()
	s.mu.Lock()
	hints, s.hints, s.waiting = s.hints, rules.StackHints{}, false
	s.mu.Unlock()
	err := look(hints)
	if err != nil { // the caller's next try brings only its own hints; if it makes none, the sweep's look takes these
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hints.Add(hints)
	}
	return err
}
