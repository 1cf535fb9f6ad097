package lifecycle

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"muster/events"
	rules "muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

func (h Handler) lookAtStack(ctx context.Context, id string, hints rules.StackHints) error {
	watch, err := h.DB.Watch(ctx, id)
	if err != nil {
		return err
	}
	look, wakeAt := watch.Gate(hints, h.Now())
	if !look {
		if wakeAt.IsZero() {
			return nil
		}
		watch.WakeAt = wakeAt
		return h.commitLook(ctx, id, rules.Look{Watch: watch})
	}

	view := rules.StackView{Watch: watch, Plane: h.Plane}
	if h.Load != nil {
		view.Load = h.Load()
	}
	if view.Stack, err = h.DB.Stack(ctx, id); err != nil {
		return ports.UnlessMissing(err)
	}
	if view.Rows, _, err = h.DB.Rows(ctx, id, records.Page{}); err != nil {
		return err
	}
	same := rules.Membership(view.Rows) == watch.Membership
	if !same {
		// Without the last roster, the next one's cause names every online instance as new.
		if view.Previous, err = h.DB.Roster(ctx, id, watch.RosterSHA256); err != nil && !ports.IsLost(err) {
			return err
		}
	}
	var lost map[string]bool
	if hints.Sweep {
		if lost, err = h.lostShares(ctx, id, watch); err != nil {
			return err
		}
		if view.Seen, view.Usage, err = h.DB.Seen(ctx, id); err != nil {
			return err
		}
	}
	snapshot := records.EncodeRoster(rules.Peers(view.Rows))
	view.SnapshotSHA256 = records.Digest(snapshot)
	if same && lost[watch.RosterSHA256] {
		view.Watch.RosterSHA256 = view.SnapshotSHA256
	}

	outcome := rules.LookAt(view, h.Now())
	if outcome.Watch.Names(view.SnapshotSHA256) && (!watch.Names(view.SnapshotSHA256) || lost[view.SnapshotSHA256]) {
		if err := h.DB.PutBlob(ctx, records.RosterKey(id, view.SnapshotSHA256), snapshot); err != nil {
			return err
		}
	}
	// In the look that publishes a roster, so that a wave of Configure sees what the Setups behind it saved.
	if err := h.DB.RenewNodes(ctx, id, &outcome.Watch, view.Rows, lost[watch.NodesSHA256]); err != nil {
		return err
	}
	if err := h.commitLook(ctx, id, outcome); err != nil || !hints.Sweep {
		return err
	}
	h.hintAtAlerts(ctx, view.Stack, true)
	return errors.Join(h.makeRequests(ctx, outcome.AutoRequests), h.hintAtDeployments(ctx, id))
}

// commitLook stores the Watch, and then sends its hints. The sweep makes up for any that a crash loses.
func (h Handler) commitLook(ctx context.Context, stackID string, look rules.Look) error {
	var tx records.Tx
	if d := look.Upkeep; d != nil {
		d.ID = uuid.NewString()
		queues, err := h.DB.QueuesOf(ctx, *d)
		if err != nil {
			return err
		}
		look.Watch.UpkeepID = d.ID
		tx.Enqueue(*d, queues)
	}
	tx.PutWatch(stackID, look.Watch)
	tx.Announce(look.Events...)
	if err := h.DB.Commit(ctx, &tx); err != nil {
		return err
	}
	if err := h.wake(ctx, events.Hint{StackID: stackID}, look.Watch.WakeAt); err != nil {
		return err
	}
	hints := make([]events.Event, len(look.Due))
	for n, id := range look.Due {
		hints[n] = rules.Hint(events.Hint{StackID: stackID, InstanceID: id}, h.Now())
	}
	return h.Queue.Send(ctx, hints, 0)
}

func (h Handler) hintAtDeployments(ctx context.Context, stackID string) error {
	ids, _, err := h.DB.RunningDeploymentIDs(ctx, stackID, records.Page{})
	if err != nil {
		return err
	}
	hints := make([]events.Event, len(ids))
	for n, id := range ids {
		hints[n] = rules.Hint(events.Hint{StackID: stackID, DeploymentID: id}, h.Now())
	}
	return h.Queue.Send(ctx, hints, 0)
}
