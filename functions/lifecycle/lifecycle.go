// Package lifecycle advances instances, deployments and stacks. An event only
// says where to look: the handler reloads the records, applies the pure rules, and
// commits what they return.
package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/events"
	rules "muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

// Handler is the lifecycle function.
type Handler struct {
	DB    records.DB
	Queue ports.Queue
	Plane rules.Plane
	Now   func() time.Time
	// Looks may be nil. Then several handlers may read all of a stack's rows, when only one can commit.
	Looks *Looks
	// Load is nil on a platform that grows with its load.
	Load func() rules.Load
}

type subjectKind string

const (
	anInstance  subjectKind = "instance"
	aDeployment subjectKind = "deployment"
	aStack      subjectKind = "stack"
	theAlerts   subjectKind = "alerts of the stack"
)

// job is one run of the rules on one subject, for all the events of a batch that hint at it.
type job struct {
	kind   subjectKind
	id     string
	places []int
	hints  rules.StackHints // for a stack, or its alerts
	moved  bool             // for an instance: its status has changed
	admit  bool             // for a deployment: some instances may not have their command yet
}

type agenda []*job

func (a *agenda) add(kind subjectKind, id string, place int) *job {
	for _, j := range *a {
		if j.kind == kind && j.id == id {
			j.places = append(j.places, place)
			return j
		}
	}
	*a = append(*a, &job{kind: kind, id: id, places: []int{place}})
	return (*a)[len(*a)-1]
}

// Handle implements ports.Handler.
func (h Handler) Handle(ctx context.Context, batch []events.Event) []error {
	errs := make([]error, len(batch))
	var jobs agenda
	for n, e := range batch {
		if e.Type == events.AlertWaiting {
			errs[n] = h.passOn(ctx, e)
		} else {
			errs[n] = jobs.note(e, n)
		}
	}
	for _, j := range jobs {
		if err := records.Retry(ctx, func() error { return h.do(ctx, j) }); err != nil {
			for _, n := range j.places {
				errs[n] = errors.Join(errs[n], fmt.Errorf("advancing the %s %s: %w", j.kind, j.id, err))
			}
		}
	}
	return errs
}

func (h Handler) do(ctx context.Context, j *job) error {
	switch j.kind {
	case anInstance:
		return h.advanceInstance(ctx, j.id, j.moved)
	case theAlerts:
		return h.checkAlerts(ctx, j.id, j.hints)
	case aDeployment:
		return h.advanceDeployment(ctx, j.id, j.admit)
	}
	if j.hints.Empty() {
		return nil
	}
	return h.Looks.do(j.id, j.hints, func(hints rules.StackHints) error { return h.lookAtStack(ctx, j.id, hints) })
}

// note adds the subjects that an event hints at.
func (a *agenda) note(e events.Event, place int) error {
	// Every detail names its subjects under the same keys as a Hint.
	about, err := events.Decode[events.Hint](e)
	if err != nil {
		return err
	}
	switch {
	case e.Type == events.CommandEnded:
		if about.DeploymentID != "" {
			a.add(aDeployment, about.DeploymentID, place)
		}
	case e.Type == events.InstanceStatusChanged:
		change, err := events.Decode[events.InstanceStatus](e)
		if err != nil {
			return err
		}
		a.add(anInstance, about.InstanceID, place).moved = true
		a.add(aStack, about.StackID, place).hints.Note(rules.Status(change.PreviousStatus), rules.Status(change.Status))
	case about.InstanceID != "":
		a.add(anInstance, about.InstanceID, place)
	case about.DeploymentID != "":
		a.add(aDeployment, about.DeploymentID, place).admit = true
	case about.StackID == "":
		return fmt.Errorf("a %q event names no stack", e.Type)
	case about.Alerts:
		a.add(theAlerts, about.StackID, place).note(about)
	default:
		a.add(aStack, about.StackID, place).note(about)
	}
	return nil
}

func (j *job) note(hint events.Hint) {
	switch {
	case hint.Sweep:
		j.hints.Sweep = true
	case !hint.WakeAt.IsZero():
		j.hints.Wakes = append(j.hints.Wakes, hint.WakeAt)
	default:
		j.hints.Other = true
	}
}

// wake sends a hint that arrives at the given time. One too far off is left to the sweep.
func (h Handler) wake(ctx context.Context, about events.Hint, at time.Time) error {
	now := h.Now()
	if at.IsZero() || at.Sub(now) > ports.MaxDelay {
		return nil
	}
	about.WakeAt = at
	return h.Queue.Send(ctx, []events.Event{rules.Hint(about, now)}, max(0, at.Sub(now)))
}
