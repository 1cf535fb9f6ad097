package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"muster/shared/protocol"
)

// Rolling is how a deployment goes through its instances.
type Rolling struct {
	// Batch is 0 for all at once. With Percent it is a share of the instances.
	Batch         int    `json:"batch,omitempty"`
	Percent       bool   `json:"percent,omitempty"`
	MaxFailures   int    `json:"max_failures,omitempty"`
	HealthCheck   string `json:"health_check,omitempty"`
	HealthSeconds int    `json:"health_seconds,omitempty"`
}

// Batches splits the instances, in order. A migration is a batch of its own, and a share is rounded down, to 1 at least.
func (d Deployment) Batches() [][]string {
	size, ids := d.Rolling.Batch, d.InstanceIDs
	switch {
	case size == 0:
		size = len(ids)
	case d.Rolling.Percent:
		size = (len(ids) - d.Latecomers) * size / 100
	}
	var batches [][]string
	if d.Migrate {
		batches, ids = [][]string{ids[:1]}, ids[1:]
	}
	first := len(ids) - d.Latecomers
	batches = slices.AppendSeq(batches, slices.Chunk(ids[:first], max(size, 1)))
	return slices.AppendSeq(batches, slices.Chunk(ids[first:], max(size, 1)))
}

// RollView is all that the rules need for the next step of a queued deployment.
type RollView struct {
	Deployment Deployment
	Queue      DeploymentQueue
	Targets    []Target
	// Between is nil until a Roll asks for it, with Needs.
	Between *Between
}

// Between is the stack after one batch, and before the next.
type Between struct {
	Stack Stack
	Rows  []Row
	// Batch has the instances that Roll.Needs named.
	Batch []Instance
}

// Roll is the next step of a queued deployment. Its zero value waits.
type Roll struct {
	// Needs asks the caller to read Between, with these instances, and to call NextRoll again.
	Needs []string
	// Admit gives these instances their command, which is skipped once the deployment has halted.
	Admit []string
	// Recall takes back these instances' commands, unless they have started.
	Recall []string
	// Deployment is set if it has changed, and Queue, which no longer has it, if it has ended.
	Deployment *Deployment
	Queue      *DeploymentQueue
}

// NextRoll decides on a running deployment's next step, from records alone.
func NextRoll(v RollView, now time.Time) Roll {
	d, status := v.Deployment, map[string]CommandStatus{}
	for _, t := range v.Targets {
		status[t.InstanceID] = t.Status
	}
	having := func(ids []string, want CommandStatus) []string {
		return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return status[id] != want })
	}
	const unadmitted = ""
	switch {
	case d.Halted != "":
		if ended, ok := Conclude(d, v.Targets, now); ok {
			return v.end(ended)
		}
		return Roll{Admit: having(d.InstanceIDs, unadmitted), Recall: having(d.InstanceIDs, Pending)}
	case v.Queue.Ahead(d.ID) != "":
		return Roll{}
	}
	var last, next []string
	for _, batch := range d.Batches() {
		missing := having(batch, unadmitted)
		if len(missing) == len(batch) {
			next = batch
			break
		}
		if len(missing)+len(having(batch, Pending)) > 0 {
			return Roll{Admit: missing}
		}
		last = batch
	}
	if last == nil {
		return Roll{Admit: next}
	}
	failures := len(having(d.InstanceIDs, Failed))
	switch {
	case next == nil:
	case d.Migrate && status[d.InstanceIDs[0]] != Successful:
		return v.halt("the migration did not succeed")
	case failures > d.Rolling.MaxFailures:
		return v.halt(fmt.Sprintf("%d of %d hosts failed, and max-failures is %d", failures, len(d.InstanceIDs), d.Rolling.MaxFailures))
	}
	if v.Between == nil {
		return Roll{Needs: last}
	}
	return v.afterBatch(next, now)
}

// afterBatch goes on once the last batch is back in its target groups.
func (v RollView) afterBatch(next []string, now time.Time) Roll {
	for _, i := range v.Between.Batch {
		switch waits, failure := i.rejoining(v.Deployment.ID, v.Between.Stack, now); {
		case failure != "":
			return v.halt(failure)
		case waits:
			return Roll{}
		}
	}
	if next != nil {
		return Roll{Admit: next}
	}
	// A latecomer that never came online gets the new state with its next Setup, so its skip does not fail the deployment.
	targets, ids := slices.Clone(v.Targets), v.Deployment.InstanceIDs
	for n, t := range targets {
		if t.Status == Skipped && slices.Contains(ids[len(ids)-v.Deployment.Latecomers:], t.InstanceID) {
			targets[n].Status = Successful
		}
	}
	d, _ := Conclude(v.Deployment, targets, now)
	if late := v.latecomers(); d.Status == DeploymentSuccessful && len(late) > 0 {
		d = v.Deployment
		d.InstanceIDs, d.Latecomers = slices.Concat(d.InstanceIDs, late), d.Latecomers+len(late)
		return Roll{Deployment: &d}
	}
	return v.end(d)
}

// latecomers are the instances of the deployment's layers whose Setup began after it did, and so missed it.
func (v RollView) latecomers() (late []string) {
	d := v.Deployment
	if d.Latecomers > 0 { // a stack that keeps growing must not keep it running
		return nil
	}
	for _, r := range v.Between.Rows {
		if (r.status() == Online || r.status() == RunningSetup) && r.InAny(d.LayerIDs) && !slices.Contains(d.InstanceIDs, r.Peer.ID) {
			late = append(late, r.Peer.ID)
		}
	}
	return late
}

func (v RollView) halt(why string) Roll {
	v.Deployment.Halted = why
	return Roll{Deployment: &v.Deployment}
}

func (v RollView) end(d Deployment) Roll {
	return Roll{Deployment: &d, Queue: new(v.Queue.without(d))}
}

// Cancel halts a queued deployment. Commands that have started run to their end.
func Cancel(d Deployment, by string) (Deployment, error) {
	switch {
	case d.QueueID == "":
		return d, refuse("cannot cancel %s: it is a run of %s, and only an app's deployments can be cancelled", d.ID, d.Type)
	case d.Status != DeploymentRunning:
		return d, refuse("cannot cancel %s: it has ended, as %s", d.ID, d.Status)
	case d.Halted == "":
		d.Halted = "cancelled by " + by
	}
	return d, nil
}

func (d Deployment) halted() *protocol.Failure { return because("the deployment halted: %s", d.Halted) }

// Recall skips a halted deployment's command on one instance, unless the agent has started it.
func Recall(i Instance, queue []Command, d Deployment, now time.Time) Step {
	s := begin(i, now)
	ours := func(o Order) bool { return o.DeploymentID == d.ID }
	if n := slices.IndexFunc(i.Orders, ours); n >= 0 {
		s.Instance.Orders = slices.Delete(s.Instance.Orders, n, n+1)
		s.end(s.number(i.Orders[n]), Skipped, d.halted())
	}
	for _, drain := range i.drains() {
		if ours(drain.Order) && !drain.Issued {
			s.end(s.number(drain.Order), Skipped, d.halted())
		}
	}
	for _, c := range queue {
		if ours(c.Order) && !c.Started() && c.Result == nil {
			s.end(c, Skipped, d.halted())
			s.Events = append(s.Events, i.Hint(now)) // the next command needs its deadline
		}
	}
	return *s
}
