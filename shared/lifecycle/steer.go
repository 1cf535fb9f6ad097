package lifecycle

import "time"

// MoveKind is what healing or scaling does to an instance.
type MoveKind string

// The kinds.
const (
	MoveStart MoveKind = "start"
	MoveStop  MoveKind = "stop"
	MoveHeal  MoveKind = "heal"
)

// Move is a request that a sweep makes of a launched instance.
type Move struct {
	InstanceID string
	Kind       MoveKind
	Cause      string
	// since is that of the status that the sweep saw.
	since time.Time
}

func (r Row) move(kind MoveKind, cause string) Move {
	return Move{InstanceID: r.Peer.ID, Kind: kind, Cause: cause, since: r.Since}
}

// Make accepts the move, unless the instance's status has changed since the sweep saw it.
func (m Move) Make(i Instance, now time.Time) (Step, error) {
	switch {
	case !i.Since.Equal(m.since), i.Launched.Want == WantDeleted:
		return Step{}, nil
	case m.Kind == MoveStart:
		return Start(i, m.Cause, "", now)
	case m.Kind == MoveStop:
		return Stop(i, false, m.Cause, "", now)
	case i.Launched.Want == WantStopped && !i.Launched.Unasked: // an operator has just asked for that
		return Step{}, nil
	}
	return Heal(i, m.Cause, "", now)
}

// steer chooses a sweep's moves.
func (l *Look) steer(v StackView, now time.Time) {
	l.heal(v, now)
	l.followSchedules(v, now)
	l.followLoad(v, now)
}
