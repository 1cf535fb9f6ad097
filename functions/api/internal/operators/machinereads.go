package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/functions/api/internal/plan"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

// present reads a stack's rows, and the instances that a stack file made.
func (c call) present(ctx context.Context, stackID string) ([]lifecycle.Row, []lifecycle.Instance, error) {
	rows, _, err := c.DB.Rows(ctx, stackID, records.Page{})
	if err != nil {
		return nil, nil, err
	}
	declared, err := c.DB.Declared(ctx, stackID)
	if err != nil {
		return nil, nil, err
	}
	ours, err := c.launched(ctx, slices.DeleteFunc(slices.Clone(rows), func(row lifecycle.Row) bool { return !declared[row.Peer.ID] }))
	return rows, ours, err
}

// lookAtAll reads the machines that are to change first. For those that EC2 does not show in
// time, the records stand in, so that a large stack can still be applied.
func (c call) lookAtAll(ctx context.Context, wanted map[string]plan.Declaration, ours []lifecycle.Instance) (sights map[string]*plan.Sight, unread []string, err error) {
	reading, cancel := context.WithTimeout(ctx, timeToRead-c.Now().Sub(c.arrived))
	defer cancel()
	var changing, others []lifecycle.Instance
	for _, i := range ours {
		if want, kept := wanted[strings.ToLower(i.Hostname)]; kept && want.Recorded(i) {
			others = append(others, i)
		} else {
			changing = append(changing, i)
		}
	}
	type answer struct {
		seen *plan.Sight
		err  error
	}
	all := slices.Concat(changing, others)
	answers, _ := records.Each(all, func(i lifecycle.Instance) (a answer, _ error) {
		a.seen, a.err = c.look(reading, i)
		a.err = cmp.Or(lateness(reading, a.err), a.err)
		return a, nil
	})
	sights = map[string]*plan.Sight{}
	for n, a := range answers {
		_, refused := errors.AsType[*operator.Error](a.err)
		switch i := all[n]; {
		case a.err == nil:
			sights[i.ID] = a.seen
		case refused, n < len(changing) && !errors.Is(a.err, context.DeadlineExceeded):
			return nil, nil, a.err
		default:
			sights[i.ID], unread = plan.Assumed(i), append(unread, i.Hostname)
		}
	}
	return sights, unread, ctx.Err()
}

// lateness is the context's error, if that may be what caused err.
func lateness(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return ctx.Err()
}

// look reads a launched instance's machine.
func (c call) look(ctx context.Context, i lifecycle.Instance) (*plan.Sight, error) {
	switch l := i.Launched; {
	case l.MachineID == "" && (l.Launch.ClientToken == "" || i.Status == lifecycle.StartFailed):
		return nil, nil
	case !l.Known:
		return plan.Assumed(i), nil
	}
	seen, err := c.Machines.Read(ctx, i.Launched.MachineID)
	switch {
	case errors.Is(err, ports.ErrNotFound):
		return nil, nil
	case ports.IsRefusal(err):
		return nil, refuse.Invalid("EC2 refuses to show the machine of %s: %v", i.Hostname, err)
	case err != nil:
		return nil, fmt.Errorf("reading the machine of %s: %w", i.Hostname, err)
	}
	return &plan.Sight{Machine: seen, Applied: i.Launched.Applied}, nil
}
