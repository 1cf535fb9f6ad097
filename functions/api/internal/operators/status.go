package operators

import (
	"context"
	"sync"
	"time"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/plan"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

// summariesPerPage keeps a page under Lambda's limit. Every two apps take as much room as the rest of a host's summary.
func summariesPerPage(s lifecycle.Stack) int { return min(2000, 8000/(2+len(s.Apps))) }

// wanted reads what a stack's hosts should have. It is zero for a stack that is gone, which a deleted instance can outlive.
func (c call) wanted(ctx context.Context, stackID string) (w plan.Wanted, err error) {
	if w.Stack, err = c.DB.Stack(ctx, stackID); err != nil {
		return w, ports.UnlessMissing(err)
	}
	return c.wantedOf(ctx, w.Stack)
}

func (c call) wantedOf(ctx context.Context, s lifecycle.Stack) (w plan.Wanted, err error) {
	w = plan.Wanted{Stack: s, Configurations: map[int64]lifecycle.Configuration{}, Pins: map[string]lifecycle.Pins{}}
	for _, number := range []int64{s.ConfigurationNumber, s.Candidate.Number} {
		if number != 0 {
			if w.Configurations[number], err = c.DB.NumberedConfiguration(ctx, s, number); err != nil {
				return w, err
			}
		}
	}
	pins, err := records.Each(s.Apps, func(app lifecycle.App) (lifecycle.Pins, error) { return c.DB.Pins(ctx, app.ID) })
	if err != nil {
		return w, err
	}
	for n, app := range s.Apps {
		w.Pins[app.ID] = pins[n]
	}
	w.Watch, err = c.DB.Watch(ctx, s.ID)
	return w, err
}

// stackHosts is what the descriptions of a stack's apps take from its hosts.
type stackHosts struct {
	plan.Wanted
	queues    map[string]lifecycle.DeploymentQueue
	rows      []lifecycle.Row
	standings []operator.Standing
}

func (c call) stackHosts(ctx context.Context, stackID string) (h stackHosts, err error) {
	s, err := c.stack(ctx, stackID)
	if err != nil {
		return h, err
	}
	queues, err := records.Each(s.Apps, func(app lifecycle.App) (lifecycle.DeploymentQueue, error) { return c.DB.DeploymentQueue(ctx, app.ID) })
	if err != nil {
		return h, err
	}
	h.queues = map[string]lifecycle.DeploymentQueue{}
	for n, app := range s.Apps {
		h.queues[app.ID] = queues[n]
	}
	if h.Wanted, err = c.wantedOf(ctx, s); err != nil {
		return h, err
	}
	h.rows, _, err = c.DB.Rows(ctx, s.ID, records.Page{})
	for _, row := range h.rows {
		h.standings = append(h.standings, h.Standing(row, time.Time{}, c.Now()))
	}
	return h, err
}

// oncePerStack returns a reader that calls read once for each stack, however many goroutines ask.
func oncePerStack[T any](read func(stackID string) (T, error)) func(stackID string) (T, error) {
	var readers sync.Map
	return func(stackID string) (T, error) {
		reader, _ := readers.LoadOrStore(stackID, sync.OnceValues(func() (T, error) { return read(stackID) }))
		return reader.(func() (T, error))()
	}
}

func (c call) describeInstanceSummaries(ctx context.Context, r operator.DescribeInstanceSummariesRequest) (result operator.DescribeInstanceSummariesResult, err error) {
	_, result.Instances, result.NextToken, err = c.summaries(ctx, r.StackId, r.Page)
	return result, err
}

func (c call) summaries(ctx context.Context, stackID string, asked operator.Page) (w plan.Wanted, all []operator.InstanceSummary, next string, err error) {
	s, err := c.stack(ctx, stackID)
	if err != nil {
		return w, nil, "", err
	}
	page, err := pageOf(asked, summariesPerPage(s))
	if err != nil {
		return w, nil, "", err
	}
	if w, err = c.wantedOf(ctx, s); err != nil {
		return w, nil, "", err
	}
	rows, next, err := c.DB.Rows(ctx, s.ID, page)
	if err != nil {
		return w, nil, "", err
	}
	contacts, err := c.DB.ContactsOf(ctx, s.ID, plan.IDs(rows), page.After+next == "")
	all = make([]operator.InstanceSummary, len(rows))
	for n, row := range rows {
		all[n] = operator.InstanceSummary{
			InstanceId: row.Peer.ID, Hostname: row.Peer.Hostname, Status: string(row.TrueStatus()), LayerIds: definition.OrEmpty(row.Peer.LayerIDs),
			PrivateIp: row.Peer.PrivateIP, PublicIp: row.Peer.PublicIP, Behind: row.Behind(w.Watch), Troubled: row.Troubled(), Registered: row.Launched == nil,
			Standing: w.Standing(row, contacts[row.Peer.ID].SeenAt, c.Now()),
		}
	}
	return w, all, next, err
}

func (c call) describeStackStatus(ctx context.Context, r operator.DescribeStackStatusRequest) (result operator.DescribeStackStatusResult, err error) {
	w, hosts, next, err := c.summaries(ctx, r.StackId, r.Page)
	if err != nil {
		return result, err
	}
	result = operator.DescribeStackStatusResult{
		Configuration: w.Stack.ConfigurationNumber, Candidate: definition.DescribeCandidate(w.Stack.Candidate), Alarm: w.Watch.Alarm,
		Layers: []operator.LayerName{}, Apps: []operator.AppPin{}, Instances: hosts, NextToken: next,
	}
	for _, l := range w.Stack.Layers {
		result.Layers = append(result.Layers, operator.LayerName{LayerId: l.ID, Shortname: l.Shortname, Name: l.Name})
	}
	for _, app := range w.Stack.Apps {
		pinned, _ := w.Pins[app.ID].Pinned()
		result.Apps = append(result.Apps, operator.AppPin{AppId: app.ID, Shortname: app.Shortname, Revision: pinned.Short().Revision, Ref: pinned.Short().Ref})
	}
	backups, err := c.DB.Backups(ctx)
	if err != nil {
		return result, err
	}
	result.LastBackupAt = operator.Time{Time: backups.LastAt}
	result.RunningDeploymentIds, _, err = c.DB.RunningDeploymentIDs(ctx, w.Stack.ID, records.Page{})
	return result, err
}

func (c call) describeInstanceUsage(ctx context.Context, r operator.DescribeInstanceUsageRequest) (result operator.DescribeInstanceUsageResult, err error) {
	if err := fewIDs("InstanceIds", r.InstanceIds); err != nil {
		return result, err
	}
	result.Instances, err = records.Each(r.InstanceIds, func(id string) (operator.InstanceUsage, error) {
		usage := operator.InstanceUsage{InstanceId: id, Samples: []operator.UsageSample{}}
		i, err := c.instance(ctx, id)
		if err != nil {
			return usage, err
		}
		contact, err := c.DB.Contact(ctx, i)
		for _, sample := range contact.History.List() {
			usage.Samples = append(usage.Samples, operator.UsageSample{At: operator.Time{Time: sample.At}, Cpu: sample.CPU, Memory: sample.Memory, Load: sample.Load})
		}
		return usage, err
	})
	return result, err
}
