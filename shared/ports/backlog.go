package ports

import (
	"context"
	"time"

	"muster/events"
)

// Backlog is an operator's view of a queue: what waits in it, and what it has given up on.
type Backlog interface {
	// Depth may lag by a minute.
	Depth(ctx context.Context) (waiting, dead int, err error)
	// Sift shows decide each dead letter once, in any order, until there are no more or it says Stop.
	Sift(ctx context.Context, decide func(DeadLetter) Fate) error
}

// DeadLetter is a message that failed too often.
type DeadLetter struct {
	ID     string
	SentAt time.Time
	Body   string
	// Event is nil if the body is not one. Such a letter is kept in spite of Resend.
	Event *events.Event
}

// Fate is what becomes of a dead letter.
type Fate int

// The fates. Stop keeps the letter, and all that have not been shown.
const (
	Keep Fate = iota
	Resend
	Drop
	Stop
)
