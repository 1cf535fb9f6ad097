// Package sweep hints at every stack, so that nothing waits for ever on an event that was
// lost. It also publishes the agent that came with the control plane, and deletes what has expired.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"muster/events"
	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

// Interval is how often the sweep runs.
const Interval = time.Minute

// withdrawalsAtOnce keeps a backlog from being thrown at SSM all in one minute.
const withdrawalsAtOnce = 100

// Handler is the sweep function.
type Handler struct {
	DB    records.DB
	Queue ports.Queue
	// Compute gets the same hints as Queue.
	Compute ports.Queue
	Now     func() time.Time
}

// Run sweeps once.
func (h Handler) Run(ctx context.Context) error {
	ids, _, err := h.DB.StackIDs(ctx, records.Page{})
	if len(ids) > 0 {
		// In this order, no stack of a restore that has just begun slips through.
		if err = h.DB.Whole(ctx); errors.Is(err, records.ErrRestoring) {
			return nil
		}
	}
	if err != nil {
		return fmt.Errorf("listing the stacks to sweep: %w", err)
	}
	hints := make([]events.Event, len(ids))
	for n, id := range ids {
		hints[n] = lifecycle.Hint(events.Hint{StackID: id, Sweep: true}, h.Now())
	}
	return errors.Join(h.Queue.Send(ctx, hints, 0), h.Compute.Send(ctx, hints, 0), h.hintAtWithdrawals(ctx))
}

// hintAtWithdrawals goes by the bus, which is the way to the dispatch function.
func (h Handler) hintAtWithdrawals(ctx context.Context) error {
	withdrawals, err := h.DB.Withdrawals(ctx, "", records.Page{Limit: withdrawalsAtOnce})
	if err != nil {
		return fmt.Errorf("listing the activations to release: %w", err)
	}
	var tx records.Tx
	for _, w := range withdrawals {
		tx.Announce(w.Hint(h.Now()))
	}
	return h.DB.Commit(ctx, &tx)
}
