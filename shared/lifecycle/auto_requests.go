package lifecycle

import "time"

// AutoKind is what healing or scaling does to an instance.
type AutoKind string

// The kinds.
const (
	AutoStart AutoKind = "start"
	AutoStop  AutoKind = "stop"
	AutoHeal  AutoKind = "heal"
)

// AutoRequest is a request that the sweep makes of a launched instance, to heal it or to scale.
type AutoRequest struct {
	InstanceID string
	Kind       AutoKind
	Cause      string
	// since is when the instance entered the status that the sweep saw.
	since time.Time
}

func (r Row) autoRequest(kind AutoKind, cause string) AutoRequest {
	return AutoRequest{InstanceID: r.Peer.ID, Kind: kind, Cause: cause, since: r.Since}
}

// Make accepts the request, unless the instance's status has changed since the sweep saw it.
func (r AutoRequest) Make(i Instance, now time.Time) (Step, error) {
	switch {
	case !i.Since.Equal(r.since), i.Launched.Want == WantDeleted:
		return Step{}, nil
	case r.Kind == AutoStart:
		return Start(i, r.Cause, "", now)
	case r.Kind == AutoStop:
		return Stop(i, false, r.Cause, "", now)
	case i.Launched.Want == WantStopped && !i.Launched.Unasked: // an operator has just asked for that
		return Step{}, nil
	}
	return Heal(i, r.Cause, "", now)
}

// healAndScale chooses a sweep's AutoRequests.
func (l *Look) healAndScale(v StackView, now time.Time) {
	l.heal(v, now)
	l.followSchedules(v, now)
	l.followLoad(v, now)
}
