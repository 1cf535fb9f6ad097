// Package relay publishes the events that commits have announced. Nothing else
// publishes them, so no event tells of a change that did not happen.
package relay

import (
	"context"

	"muster/events"
	"muster/shared/ports"
)

// Handler is the relay function.
type Handler struct {
	Bus ports.Bus
}

// Handle implements ports.Handler. A failure fails the whole batch, since an event that is published twice does no harm.
func (h Handler) Handle(ctx context.Context, batch []events.Event) []error {
	errs := make([]error, len(batch))
	if err := h.Bus.Publish(ctx, batch); err != nil {
		for n := range errs {
			errs[n] = err
		}
	}
	return errs
}
