package operators

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/plan"
	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

// A request about many instances must end within the gateway's 30 seconds. It stops reading, and then committing,
// at these times after its arrival.
const (
	timeToRead   = 14 * time.Second
	timeToCommit = 23 * time.Second
)

// requestsPerCommit stays far below ports.MaxWrites, and seldom meets an instance that changed meanwhile.
const requestsPerCommit = 10

// commitRequests commits the requests, a few in each commit. It returns how many are left when
// time runs out, when it keeps losing races, or with an error.
func (c call) commitRequests(ctx context.Context, stackID string, requests []plan.Request) (left int, err error) {
	left = len(requests)
	for batch := range slices.Chunk(requests, requestsPerCommit) {
		if c.Now().Sub(c.arrived) > timeToCommit {
			break
		}
		switch err := records.Retry(ctx, func() error { return c.commitBatch(ctx, stackID, batch) }); {
		case errors.Is(err, ports.ErrConflict):
			return left, nil
		case err != nil:
			return left, fmt.Errorf("stopped with %d of %d changes to instances left: %w", left, len(requests), err)
		}
		left -= len(batch)
	}
	return left, nil
}

func (c call) commitBatch(ctx context.Context, stackID string, batch []plan.Request) error {
	s, err := c.stack(ctx, stackID)
	if err != nil {
		return err
	}
	var tx records.Tx
	if err := tx.RequireOpen(s, c.Now()); err != nil {
		return err
	}
	fresh, err := records.Each(batch, func(m plan.Request) (lifecycle.Instance, error) {
		if m.Instance.ID == "" {
			return m.Instance, nil
		}
		return c.DB.Instance(ctx, m.Instance.ID)
	})
	if err != nil {
		return err
	}
	for n, i := range fresh {
		if i.Status == lifecycle.Deleted {
			continue
		}
		steps, err := batch[n].Accept(i, s, c.Now())
		if err != nil {
			return err
		}
		for _, step := range steps {
			tx.Step(i, step)
			i = step.Instance
		}
		if batch[n].Instance.ID == "" {
			tx.Declare(i)
		}
	}
	return c.commit(ctx, &tx)
}

// launched reads the launched instances among rows.
func (c call) launched(ctx context.Context, rows []lifecycle.Row) ([]lifecycle.Instance, error) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row lifecycle.Row) bool { return row.Launched == nil })
	all, err := records.Each(rows, func(row lifecycle.Row) (lifecycle.Instance, error) { return c.DB.Instance(ctx, row.Peer.ID) })
	return slices.DeleteFunc(all, func(i lifecycle.Instance) bool { return i.Status == lifecycle.Deleted }), err
}

// requestOfAll applies a rule to each launched instance of a stack, unless one of them refuses it.
func (c call) requestOfAll(ctx context.Context, stackID string, accept plan.Rule) error {
	s, err := c.stack(ctx, stackID)
	if err != nil {
		return err
	}
	rows, _, err := c.DB.Rows(ctx, s.ID, records.Page{})
	if err != nil {
		return err
	}
	instances, err := c.launched(ctx, rows)
	if err != nil {
		return err
	}
	var requests []plan.Request
	var p definition.Problems
	for _, i := range instances {
		if steps, err := accept(i, s, c.Now()); err != nil {
			p.Add("%v", err)
		} else if len(steps) > 0 {
			requests = append(requests, plan.Request{Instance: i, Accept: accept})
		}
	}
	if err := p.Err(); err != nil {
		return err
	}
	left, err := c.commitRequests(ctx, s.ID, requests)
	if err == nil && left > 0 {
		return ports.ErrConflict // the caller is told to try again, which does the rest
	}
	return err
}
