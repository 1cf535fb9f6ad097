package operators

import (
	"cmp"
	"context"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/records"
)

func (c call) describeDoorbells(ctx context.Context, r operator.DescribeDoorbellsRequest) (result operator.DescribeDoorbellsResult, err error) {
	page, err := pageOf(r.Page, 50) // which is one page of SSM's
	if err != nil {
		return result, err
	}
	if _, err := c.stack(ctx, r.StackId); err != nil {
		return result, err
	}
	rows, next, err := c.DB.Rows(ctx, r.StackId, page)
	if err != nil {
		return result, err
	}
	doorbells, err := records.Each(rows, func(row lifecycle.Row) (operator.Doorbell, error) { return c.doorbell(ctx, row.Peer.ID) })
	if err != nil {
		return result, err
	}
	return operator.DescribeDoorbellsResult{Doorbells: doorbells, NextToken: next}, c.addPings(ctx, doorbells)
}

func (c call) doorbell(ctx context.Context, instanceID string) (d operator.Doorbell, err error) {
	i, err := c.instance(ctx, instanceID)
	if err != nil {
		return d, err
	}
	d = operator.Doorbell{InstanceId: i.ID, Hostname: i.Hostname, Kind: operator.DoorbellHeartbeatOnly}
	switch e := i.Enrolment; {
	case c.LongPolls:
		d.Kind = operator.DoorbellLongPoll
	case c.Fleet == nil:
	case e.Unresolved():
		d.Kind = operator.DoorbellSsm
		if d.ManagedId, err = c.Fleet.NodeOf(ctx, e.ActivationID); err != nil {
			return d, err
		}
	case e.NodeID() != "":
		d.Kind, d.ManagedId = operator.DoorbellSsm, e.NodeID()
	}
	newest, _, err := c.DB.Commands(ctx, i.ID, records.Page{Limit: 1})
	if len(newest) > 0 {
		d.LastDeliveryError = newest[0].DeliveryError
	}
	return d, err
}

func (c call) addPings(ctx context.Context, doorbells []operator.Doorbell) (err error) {
	var nodes []string
	for _, d := range doorbells {
		if d.ManagedId != "" {
			nodes = append(nodes, d.ManagedId)
		}
	}
	var pings map[string]string
	if len(nodes) > 0 {
		pings, err = c.Fleet.Pings(ctx, nodes)
	}
	for n, d := range doorbells {
		if d.Kind == operator.DoorbellSsm {
			doorbells[n].PingStatus = cmp.Or(pings[d.ManagedId], operator.PingNotRegistered)
		}
	}
	return err
}
