// Package dispatch rings the doorbells of instances that have a new command.
package dispatch

import (
	"context"
	"errors"
	"fmt"

	"muster/events"
	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// Handler is the dispatch function.
type Handler struct {
	DB       records.DB
	Doorbell ports.Doorbell
}

// delivery is one command to ring for, and its place in the batch.
type delivery struct {
	place   int
	command lifecycle.Command
}

// Handle implements ports.Handler. A ring that fails is tried again for as long as
// its command waits, and the last error is kept on the command.
func (h Handler) Handle(ctx context.Context, batch []events.Event) []error {
	errs := make([]error, len(batch))
	byType := map[protocol.CommandType][]delivery{}
	for n, e := range batch {
		c, err := h.load(ctx, e)
		if errs[n] = err; err == nil && waits(c) {
			byType[c.Type] = append(byType[c.Type], delivery{n, c})
		}
	}
	for commandType, deliveries := range byType {
		doors := make([]ports.Door, len(deliveries))
		for n, d := range deliveries {
			doors[n] = ports.Door{InstanceID: lifecycle.InstanceOf(d.command.ID)}
		}
		for n, err := range h.Doorbell.Ring(ctx, commandType, doors) {
			if d := deliveries[n]; err != nil {
				errs[d.place] = errors.Join(fmt.Errorf("ringing for the command %s: %w", d.command.ID, err), h.note(ctx, d.command, err))
			}
		}
	}
	return errs
}

func waits(c lifecycle.Command) bool {
	return c.Status == lifecycle.Pending && !c.Started() && c.Result == nil
}

// load returns the event's command, or the zero Command if there is none.
func (h Handler) load(ctx context.Context, e events.Event) (lifecycle.Command, error) {
	detail, err := events.Decode[events.Command](e)
	if err != nil {
		return lifecycle.Command{}, err
	}
	c, err := h.DB.Command(ctx, detail.CommandID)
	if errors.Is(err, ports.ErrNotFound) {
		err = nil
	}
	return c, err
}

// note keeps a ring's error on its command, unless the command has moved on.
func (h Handler) note(ctx context.Context, c lifecycle.Command, ringErr error) error {
	text := fmt.Sprintf("%.500s", ringErr)
	if c.DeliveryError == text {
		return nil
	}
	c.DeliveryError = text
	var tx records.Tx
	tx.PutCommand(c)
	if err := h.DB.Commit(ctx, &tx); !errors.Is(err, ports.ErrConflict) {
		return err
	}
	return nil
}
