// Package sweep hints at every stack, so that nothing waits for ever on an event that was lost.
package sweep

import (
	"context"
	"fmt"
	"time"

	"muster/events"
	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

// Interval is how often the sweep runs.
const Interval = time.Minute

// Handler is the sweep function.
type Handler struct {
	DB    records.DB
	Queue ports.Queue
	Now   func() time.Time
}

// Run sweeps once.
func (h Handler) Run(ctx context.Context) error {
	ids, _, err := h.DB.StackIDs(ctx, records.Page{})
	if err != nil {
		return fmt.Errorf("listing the stacks to sweep: %w", err)
	}
	hints := make([]events.Event, len(ids))
	for n, id := range ids {
		hints[n] = lifecycle.Hint(events.Hint{StackID: id, Sweep: true}, h.Now())
	}
	return h.Queue.Send(ctx, hints, 0)
}
