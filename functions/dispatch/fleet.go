package dispatch

import (
	"context"
	"errors"

	"muster/events"
	"muster/shared/lifecycle"
	"muster/shared/records"
)

var errNoNode = errors.New("SSM lists no host for the instance's activation yet; check that amazon-ssm-agent runs there, or run the install line again")

// findNode fills in which node used the instance's activation, and keeps that for the next ring.
func (h Handler) findNode(ctx context.Context, i *lifecycle.Instance) error {
	if h.Fleet == nil || !i.Enrolment.Unresolved() {
		return nil
	}
	id, err := h.Fleet.NodeOf(ctx, i.Enrolment.ActivationID)
	if err != nil {
		return err
	}
	if id == "" {
		return errNoNode
	}
	var tx records.Tx
	tx.PutManagedID(*i, id)
	i.Enrolment.ManagedID = id
	return h.commitUnlessChanged(ctx, &tx)
}

// release carries out the withdrawals of the instance that a hint names.
func (h Handler) release(ctx context.Context, e events.Event) error {
	hint, err := events.Decode[events.Hint](e)
	if err != nil || hint.InstanceID == "" || h.Fleet == nil {
		return err
	}
	withdrawals, err := h.DB.Withdrawals(ctx, hint.InstanceID, records.Page{})
	for _, w := range withdrawals {
		failure := h.Fleet.Release(ctx, w.ActivationID, w.ManagedID)
		if failure == nil {
			var tx records.Tx
			tx.EndWithdrawal(w)
			failure = h.commitUnlessChanged(ctx, &tx)
		}
		err = errors.Join(err, failure)
	}
	return err
}
