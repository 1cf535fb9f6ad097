package loop

import (
	"context"
	"fmt"
	"sync"
	"time"

	"muster/agent/internal/backoff"
	"muster/shared/protocol"
)

// job carries one command from its acknowledgement to the delivery of its result.
type job struct {
	id        string
	unwanted  chan struct{}
	terminate func()
	// err may be read once done is closed.
	done chan struct{}
	err  error
}

func (l *loop) begin(ctx context.Context, command protocol.Waiting) {
	j := &job{id: command.CommandID, unwanted: make(chan struct{}), done: make(chan struct{})}
	j.terminate = sync.OnceFunc(func() { close(j.unwanted) })
	var pause time.Duration
	if j.id == l.lastJob {
		pause = l.repeats.Next()
	} else {
		l.repeats.Reset()
	}
	l.job, l.lastJob = j, j.id
	go func() {
		defer close(j.done)
		if j.err = backoff.Sleep(ctx, pause); j.err == nil {
			j.err = l.carry(ctx, j, command)
		}
	}()
}

func (l *loop) carry(ctx context.Context, j *job, command protocol.Waiting) error {
	log := &shipper{loop: l, commandID: j.id}
	var result *protocol.Result
	switch {
	case command.Type == protocol.Deregister:
		return l.deregister(ctx, j.id)
	case l.entry.CommandID == j.id && l.entry.Result != nil:
		return l.deliver(ctx, log) // it has run, and only its result is missing
	case l.entry.CommandID == j.id:
		result = l.afterReboot(ctx, j, log)
	case command.Started:
		l.entry = l.entry.next(j.id)
		result = new(ended(protocol.Interrupted, "the agent restarted after acknowledging the command, and its journal does not show how far it got"))
	default:
		run, err := l.start(ctx, j.id)
		if err != nil {
			l.Log.Info("the command did not start", "command", j.id, "reason", err)
			return err
		}
		l.Log.Info("running", "command", j.id, "type", run.Type, "cause", run.Cause)
		l.entry = l.entry.next(j.id)
		result = l.execute(ctx, j, run, log)
	}
	if result == nil {
		return ctx.Err()
	}
	l.record(*result)
	return l.deliver(ctx, log)
}

func (l *loop) start(ctx context.Context, id string) (run protocol.Run, err error) {
	request := protocol.StartRequest{CommandID: id}
	if l.Held != nil {
		request.Held = l.Held()
	}
	err = l.persist(ctx, func() (err error) {
		run, err = l.Server.Start(ctx, request)
		return err
	})
	return run, err
}

// deregister cleans up first, because the key is revoked just after the acknowledgement.
func (l *loop) deregister(ctx context.Context, id string) error {
	l.undo()
	_, err := l.start(ctx, id)
	if passing(err) || code(err) == protocol.CodeCloned {
		return err
	}
	return ErrRemoved
}

// execute returns nil if a reboot has stopped the agent.
func (l *loop) execute(ctx context.Context, j *job, run protocol.Run, log *shipper) *protocol.Result {
	run, unrun := l.whenThereIsRoom(ctx, j, run)
	if unrun != nil {
		return unrun
	}
	result := l.supervise(ctx, j, run, l.Runner.Hold, log)
	if l.Machine != nil && result.Outcome == protocol.Succeeded && run.Reboots(result.RebootNeeded) {
		return l.reboot(ctx, j, run, result, log)
	}
	return &result
}

// supervise journals a run's process, releases it, and sees it to its end.
func (l *loop) supervise(ctx context.Context, j *job, run protocol.Run, hold func(protocol.Run) (Process, error), log *shipper) protocol.Result {
	process, err := hold(run)
	if err != nil {
		return ended(protocol.Failed, "the agent could not start the run: "+err.Error())
	}
	begun := l.entry
	begun.Process = process.ID()
	if !run.WhyRun {
		begun.Installs = run.Installs
	}
	begun = begun.accounted(false)
	if err := l.Journal.Save(begun); err != nil {
		process.Stop()
		return ended(protocol.Failed, "nothing ran, because the agent could not write its journal: "+err.Error())
	}
	l.entry = begun
	process.Release()
	// Nobody waits for the log of the timer's audit, and each chunk of it costs money, so it is sent whole at the end.
	if !run.WhyRun || run.DeploymentID != "" {
		defer log.follow(ctx)()
	}

	var deadline <-chan time.Time
	if run.TimeoutSeconds > 0 {
		deadline = time.After(time.Duration(run.TimeoutSeconds) * time.Second)
	}
	var result protocol.Result
	select {
	case <-process.Done():
		return process.Result()
	case <-j.unwanted:
		result = ended(protocol.Terminated, "the run was terminated, because the control plane no longer wants it")
	case <-deadline:
		result = ended(protocol.TimedOut, fmt.Sprintf("the run timed out after %d s; to allow more, raise %s", run.TimeoutSeconds, run.TimeoutSetting))
	case <-ctx.Done():
		result = ended(protocol.Interrupted, "the agent was stopped during the run")
	}
	process.Stop()
	partial := process.Result()
	result.Changed, result.Always, result.Total = partial.Changed, partial.Always, partial.Total
	if at := partial.Failure; at != nil {
		result.Failure.Resource, result.Failure.File, result.Failure.Line = at.Resource, at.File, at.Line
	}
	return result
}

func ended(outcome protocol.Outcome, why string) protocol.Result {
	return protocol.Result{Outcome: outcome, ExitCode: 1, Failure: &protocol.Failure{Message: why}}
}

// record ends the entry's run.
func (l *loop) record(result protocol.Result) {
	line := string(result.Outcome)
	if result.Failure != nil {
		result.Failure = brief(*result.Failure)
		line += ": " + result.Failure.Message
	}
	l.Runner.Note(l.entry.CommandID, line)
	l.Log.Info("ended", "command", l.entry.CommandID, "outcome", result.Outcome)
	l.entry = l.entry.accounted(result.Outcome == protocol.Succeeded)
	l.entry.Result = &result
	l.save()
}

// save may fail without harm to the rule: an entry that lags is reported as interrupted, never run again.
func (l *loop) save() {
	if err := l.Journal.Save(l.entry); err != nil {
		l.Log.Error("writing the journal", "error", err)
	}
}
