package loop

import (
	"context"
	"time"

	"muster/shared/protocol"
)

const lookForRoomEvery = time.Second

// whenThereIsRoom holds an acknowledged command back while the host's disk is full, since a failed one would
// need an operator. It returns the run with fresh URLs, or else the result of a command that never began.
func (l *loop) whenThereIsRoom(ctx context.Context, j *job, run protocol.Run) (protocol.Run, *protocol.Result) {
	if l.Room == nil {
		return run, nil
	}
	full := l.Room()
	if full == nil {
		return run, nil
	}
	l.Log.Warn("the command waits", "command", j.id, "reason", full)
	never := func(outcome protocol.Outcome, why error) (protocol.Run, *protocol.Result) {
		return run, new(ended(outcome, "nothing ran: "+why.Error()))
	}
	var deadline <-chan time.Time
	if run.TimeoutSeconds > 0 {
		deadline = time.After(time.Duration(run.TimeoutSeconds) * time.Second)
	}
	for began := time.Now(); ; {
		select {
		case <-time.After(lookForRoomEvery):
		case <-j.unwanted:
			return never(protocol.Terminated, full)
		case <-deadline:
			return never(protocol.TimedOut, full)
		case <-ctx.Done():
			return never(protocol.Interrupted, full)
		}
		if l.Room() != nil {
			continue
		}
		fresh, err := l.start(ctx, j.id)
		if err != nil {
			return never(protocol.Interrupted, err)
		}
		if fresh.TimeoutSeconds > 0 { // the server counts from the first acknowledgement
			fresh.TimeoutSeconds = max(1, fresh.TimeoutSeconds-int(time.Since(began).Seconds()))
		}
		return fresh, nil
	}
}
