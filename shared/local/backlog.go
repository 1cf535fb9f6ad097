package local

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"muster/events"
	"muster/shared/ports"
)

// keptDeadLetters is how many a queue remembers. The sweep makes up for older ones, as for all after a restart.
const keptDeadLetters = 1000

func (q *Queue) bury(e events.Event) {
	body, _ := json.Marshal(e) // a detail that is not JSON leaves the body empty
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dead = append(q.dead[max(0, len(q.dead)-keptDeadLetters+1):], ports.DeadLetter{ID: rand.Text(), SentAt: time.Now().UTC(), Body: string(body), Event: &e})
}

// Depth implements ports.Backlog.
func (q *Queue) Depth(context.Context) (waiting, dead int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting), len(q.dead), nil
}

// Sift implements ports.Backlog.
func (q *Queue) Sift(_ context.Context, decide func(ports.DeadLetter) ports.Fate) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	fate := ports.Keep
	q.dead = slices.DeleteFunc(q.dead, func(letter ports.DeadLetter) bool {
		if fate == ports.Stop {
			return false
		}
		if fate = decide(letter); fate == ports.Resend {
			q.waiting = append(q.waiting, message{event: *letter.Event})
		}
		return fate == ports.Resend || fate == ports.Drop
	})
	q.signal()
	return nil
}
