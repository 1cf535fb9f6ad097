package lifecycle

import (
	"context"

	"golang.org/x/sync/errgroup"

	rules "muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

const admitAtOnce = 16

func (h Handler) advanceDeployment(ctx context.Context, id string, admit bool) error {
	d, err := h.DB.Deployment(ctx, id)
	if err != nil || d.Status != rules.DeploymentRunning {
		return ports.UnlessMissing(err)
	}
	targets, _, err := h.DB.Targets(ctx, id, records.Page{})
	if err != nil {
		return err
	}
	if d.QueueID != "" {
		return h.roll(ctx, d, targets)
	}
	if admit && len(targets) < len(d.InstanceIDs) {
		return h.admit(ctx, d, targets)
	}
	var tx records.Tx
	if d, ended := rules.Conclude(d, targets, h.Now()); ended {
		tx.PutDeployment(d, h.Now())
	}
	return h.DB.Commit(ctx, &tx)
}

// admit gives the deployment's command to each instance that lacks it. One failure does not stop the rest.
func (h Handler) admit(ctx context.Context, d rules.Deployment, targets []rules.Target) error {
	admitted := make(map[string]bool, len(targets))
	for _, t := range targets {
		admitted[t.InstanceID] = true
	}
	var group errgroup.Group
	group.SetLimit(admitAtOnce)
	for _, id := range d.InstanceIDs {
		if !admitted[id] {
			group.Go(func() error { return h.DB.Admit(ctx, d, id, h.Now) })
		}
	}
	return group.Wait()
}
