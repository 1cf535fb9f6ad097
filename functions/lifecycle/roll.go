package lifecycle

import (
	"context"

	"golang.org/x/sync/errgroup"

	"muster/events"
	rules "muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

// roll takes the next step of a queued deployment. Whatever it commits announces the hint for the one after.
func (h Handler) roll(ctx context.Context, d rules.Deployment, targets []rules.Target) error {
	queue, err := h.DB.DeploymentQueue(ctx, d.QueueID)
	if err != nil {
		return err
	}
	view := rules.RollView{Deployment: d, Queue: queue, Targets: targets}
	step := rules.NextRoll(view, h.Now())
	if step.Needs != nil {
		if view.Between, err = h.between(ctx, d, step.Needs); err != nil {
			return err
		}
		step = rules.NextRoll(view, h.Now())
	}
	var tx records.Tx
	switch {
	case step.Queue != nil:
		if err := h.end(ctx, &tx, *step.Deployment, *step.Queue, targets); err != nil {
			return err
		}
	case step.Deployment != nil:
		tx.ChangeDeployment(*step.Deployment, h.Now())
	}
	var group errgroup.Group
	group.SetLimit(admitAtOnce)
	group.Go(func() error { return h.DB.Commit(ctx, &tx) })
	for _, id := range step.Admit {
		group.Go(func() error { return h.DB.Admit(ctx, d, id, h.Now) })
	}
	for _, id := range step.Recall {
		group.Go(func() error { return h.recall(ctx, d, id) })
	}
	return group.Wait()
}

// end adds to a commit an ended deployment, the queue without it, and what it has changed beyond its instances.
func (h Handler) end(ctx context.Context, tx *records.Tx, d rules.Deployment, queue rules.DeploymentQueue, targets []rules.Target) error {
	tx.PutDeployment(d, h.Now())
	tx.PutDeploymentQueue(d.QueueID, queue)
	if next, ok := queue.First(); ok {
		tx.Announce(rules.Hint(events.Hint{StackID: d.StackID, DeploymentID: next}, h.Now()))
	}
	if d.AppID == "" {
		return nil
	}
	pins, err := h.DB.Pins(ctx, d.AppID)
	if err != nil {
		return err
	}
	tx.PutPins(d.AppID, pins.After(d, targets))
	return nil
}

// between reads the stack, which may be gone by the end of its last Undeploy, and the instances of a drained batch.
func (h Handler) between(ctx context.Context, d rules.Deployment, batch []string) (b *rules.Between, err error) {
	b = &rules.Between{}
	if b.Stack, err = h.DB.Stack(ctx, d.StackID); err != nil {
		return b, ports.UnlessMissing(err)
	}
	if b.Rows, _, err = h.DB.Rows(ctx, d.StackID, records.Page{}); err != nil || d.Rolling.Batch == 0 {
		return b, err
	}
	b.Batch = make([]rules.Instance, len(batch))
	var group errgroup.Group
	group.SetLimit(admitAtOnce)
	for n, id := range batch {
		group.Go(func() (err error) {
			b.Batch[n], err = h.DB.Instance(ctx, id)
			return err
		})
	}
	return b, group.Wait()
}

func (h Handler) recall(ctx context.Context, d rules.Deployment, instanceID string) error {
	i, err := h.DB.Instance(ctx, instanceID)
	if err != nil {
		return err
	}
	queue, err := h.DB.Queue(ctx, i)
	if err != nil {
		return err
	}
	var tx records.Tx
	tx.Step(i, rules.Recall(i, queue, d, h.Now()))
	return h.DB.Commit(ctx, &tx)
}
