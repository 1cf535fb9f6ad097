package operators

import (
	"context"
	"errors"
	"slices"
	"time"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

// fenceTime bounds how long a deletion that crashed holds back registrations and assignments.
const fenceTime = 10 * time.Second

// objection refuses a deletion because of one instance, or returns nil.
type objection func(lifecycle.Row) error

// inDeletedLayers objects to instances of the layers that after lacks. It is nil if there are no such layers.
func inDeletedLayers(before, after lifecycle.Stack) objection {
	deleted := definition.DeletedLayers(before, after)
	if len(deleted) == 0 {
		return nil
	}
	return func(row lifecycle.Row) error {
		for _, l := range deleted {
			if slices.Contains(row.Peer.LayerIDs, l.ID) {
				return refuse.Invalid("cannot delete the layer %s: %s is assigned to it; unassign or delete its instances first", l.Shortname, row.Peer.Hostname)
			}
		}
		return nil
	}
}

func (c call) checkRows(ctx context.Context, stackID string, object objection) error {
	rows, _, err := c.DB.Rows(ctx, stackID, records.Page{})
	for n := 0; err == nil && n < len(rows); n++ {
		err = object(rows[n])
	}
	return err
}

// fenced commits a deletion unless an instance stands in its way. A commit cannot
// depend on the absence of rows, so the stack is first fenced against new ones.
func (c call) fenced(ctx context.Context, s lifecycle.Stack, object objection, write func(*records.Tx, lifecycle.Stack)) error {
	if err := c.checkRows(ctx, s.ID, object); err != nil {
		return err
	}
	fence := func(until time.Time) error {
		var tx records.Tx
		after := s
		after.FencedUntil = until
		tx.PutStack(s, after)
		return c.DB.Commit(ctx, &tx)
	}
	until := c.Now().Add(fenceTime)
	if err := fence(until); err != nil {
		return err
	}
	s.Version++
	err := c.checkRows(ctx, s.ID, object)
	if err == nil && until.Sub(c.Now()) < fenceTime/2 {
		err = ports.ErrConflict
	}
	if err != nil {
		if lifting := fence(time.Time{}); !errors.Is(lifting, ports.ErrConflict) {
			err = errors.Join(err, lifting)
		}
		return err
	}
	var tx records.Tx
	write(&tx, s)
	return c.commit(ctx, &tx)
}
