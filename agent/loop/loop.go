// Package loop is the agent's command loop: it keeps in touch with the control plane, and runs its
// commands one at a time, each at most once.
//
// The loop does no I/O of its own and waits only on channels and timers, so it runs unchanged on the
// simulated clock of testing/synctest.
package loop

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"muster/agent/internal/backoff"
	"muster/shared/protocol"
)

// beatsPerFacts is how many heartbeats may pass without the facts, while those stay the same.
const beatsPerFacts = 10

// ErrRemoved says that the instance has left its stack, and that the host was cleaned up.
var ErrRemoved = errors.New("the instance was deregistered")

// ErrSwap says that the agent has stopped, between commands, to make way for another release.
var ErrSwap = errors.New("the agent makes way for another release")

// Config connects a loop to the world.
type Config struct {
	Server  Server
	Runner  Runner
	Journal Journal
	// Machine may be nil, and then the result of a run's process stands, whatever the command.
	Machine Machine
	// Facts describes the host as it is now. The loop adds Facts.Commands.
	Facts func() protocol.Facts
	// Usage says how busy the host is. It may be nil, or return nil.
	Usage func() *protocol.Usage
	// Follow hears of the pinned agent at each heartbeat. While idle, it may end the loop with ErrSwap. It may be nil.
	Follow func(ctx context.Context, pinned *protocol.AgentRelease, idle bool) (swap bool)
	// Held says what the host has kept from earlier runs. It may be nil.
	Held func() protocol.Held
	// Room says why the host's disk cannot take a run now. It may be nil.
	Room func() error
	// Bell is the doorbell from outside. It may be nil.
	Bell <-chan struct{}
	Log  *slog.Logger
	// Random gives jitter in [0, 1), to several goroutines. Nil means math/rand.
	Random func() float64
}

type loop struct {
	Config
	// entry belongs to the job while there is one.
	entry Entry
	job   *job
	// lastJob and repeats slow the loop down when the server offers one command again and again.
	lastJob string
	repeats backoff.Delays

	sentFacts protocol.Facts
	beats     int
	away      bool
}

// Run works until ctx ends (it returns nil), the instance is removed (ErrRemoved), or the server finds
// the host to be a clone (that *protocol.Error). No command is left running.
func Run(ctx context.Context, c Config) error {
	l := &loop{Config: c, repeats: backoff.Delays{Random: c.Random}}
	if err := l.recover(); err != nil {
		return err
	}
	work, stop := context.WithCancel(ctx)
	defer stop()
	err := l.serve(work)
	stop()
	if l.job != nil {
		<-l.job.done
	}
	switch {
	case code(err) == protocol.CodeRevoked:
		l.undo()
		return ErrRemoved
	case errors.Is(err, ErrRemoved), errors.Is(err, ErrSwap), code(err) == protocol.CodeCloned:
		return err
	}
	l.deliverBeforeExit(ctx)
	return nil
}

// recover settles the run that a crash cut off, before the server is asked for anything.
func (l *loop) recover() (err error) {
	if l.entry, err = l.Journal.Load(); err != nil {
		return fmt.Errorf("reading the journal: %w", err)
	}
	if l.entry.CommandID == "" || l.entry.Result != nil {
		l.Runner.Recover(Entry{})
	} else if result := l.Runner.Recover(l.entry); l.entry.Reboot != nil {
		return nil // its job goes on with it
	} else if result != nil {
		l.record(*result)
	} else {
		l.record(ended(protocol.Interrupted, "the agent crashed or the host went down during the run"))
	}
	return nil
}

func (l *loop) serve(ctx context.Context) error {
	if l.entry.CommandID != "" && !l.entry.Delivered {
		l.begin(ctx, protocol.Waiting{CommandID: l.entry.CommandID, Started: true})
	}
	var (
		beats, polls = l.delays(), l.delays()
		polling      <-chan struct{}
	)
	for {
		reply, err := l.checkIn(ctx)
		pause := time.Duration(max(reply.IntervalSeconds, 1)) * time.Second
		switch {
		case fatal(err):
			return err
		case err != nil:
			pause = pauseAfter(err, beats)
		default:
			beats.Reset()
			if l.Follow != nil && l.Follow(ctx, reply.Agent, l.job == nil) {
				return ErrSwap
			}
			l.obey(ctx, reply)
			if reply.LongPoll && polling == nil {
				polling = l.poll(ctx, reply.Ring, polls)
			}
		}
		var jobDone <-chan struct{}
		if l.job != nil {
			jobDone = l.job.done
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-l.Bell:
		case <-polling:
		case <-jobDone:
		}
		// One heartbeat answers all that has happened, whichever of it select chose.
		if ready(ctx.Done()) {
			return nil
		}
		ready(l.Bell)
		if ready(polling) {
			polling = nil
		}
		if ready(jobDone) {
			err, l.job = l.job.err, nil
			if errors.Is(err, ErrRemoved) || fatal(err) {
				return err
			}
		}
	}
}

func ready(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (l *loop) heartbeat(ctx context.Context, account *protocol.Account) (protocol.HeartbeatReply, error) {
	request := protocol.HeartbeatRequest{Account: account}
	if l.job != nil {
		request.Running = l.job.id
	}
	if l.Usage != nil {
		request.Usage = l.Usage()
	}
	facts := l.Facts()
	facts.Commands = protocol.KnownCommands()
	// Facts are also sent now and then, since a delayed request may have overwritten them with older ones.
	if l.beats++; facts != l.sentFacts || l.beats%beatsPerFacts == 0 {
		request.Facts = &facts
	}
	reply, err := l.Server.Heartbeat(ctx, request)
	if code(err) == protocol.CodeInvalid && request.Facts != nil {
		// Facts that the server dislikes must not make the host look dead.
		l.Log.Warn("the server refused this host's facts", "error", err)
		request.Facts = nil
		reply, err = l.Server.Heartbeat(ctx, request)
	}
	switch {
	case err == nil:
		if l.away {
			l.Log.Info("the server is back")
		}
		l.sentFacts, l.away = facts, false
	case ctx.Err() == nil && !fatal(err) && (!l.away || code(err) == protocol.CodeBadSignature):
		l.Log.Warn("the heartbeat failed; trying again until it works", "error", err)
		l.away = true
	}
	return reply, err
}

// obey acts on a heartbeat's reply. A job is cleared only between heartbeats, so the reply is never
// older than the end of the last job.
func (l *loop) obey(ctx context.Context, reply protocol.HeartbeatReply) {
	next := reply.Next
	switch {
	case l.job == nil:
		if next != nil {
			l.begin(ctx, *next)
		}
	case reply.Terminate, next != nil && next.Type == protocol.Deregister && next.CommandID != l.job.id:
		l.job.terminate()
	}
}

// poll listens for the server's doorbell. The channel closes when a heartbeat is called for: after a
// ring, or after a fault, which may have hidden one.
func (l *loop) poll(ctx context.Context, ring string, faults *backoff.Delays) <-chan struct{} {
	over := make(chan struct{})
	go func() {
		defer close(over)
		for {
			began := time.Now()
			reply, err := l.Server.Wait(ctx, protocol.WaitRequest{Ring: ring})
			if err != nil {
				_ = backoff.Sleep(ctx, pauseAfter(err, faults)) // the poll is over either way
				return
			}
			faults.Reset()
			if reply.Rung || backoff.Sleep(ctx, time.Second-time.Since(began)) != nil {
				return
			}
			ring = reply.Ring
		}
	}()
	return over
}

func (l *loop) undo() {
	if err := l.Runner.Undo(); err != nil {
		l.Log.Error("some of Muster's changes to this host remain", "error", err)
	}
}
