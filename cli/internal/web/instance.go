package web

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/shared/operator"
)

// moment is one entry of a timeline: a change of status, or else a command.
type moment struct {
	Change  *operator.StatusChange
	Command *operator.Command
}

type instancePage struct {
	instanceRow
	Actions []button
	Diagram diagram
	// Failed is the run behind the present trouble, and Running the one under way.
	Failed, Running *operator.Command
	Timeline        []moment
	Pager           pager
}

func instance(ctx context.Context, v *visit) (any, error) {
	found, err := v.describe(ctx, v.PathValue("id"))
	i, err := one(found, err, "instance")
	if err != nil {
		return nil, err
	}
	var layers layerList
	var history []operator.StatusChange
	var commands []operator.Command
	var group errgroup.Group
	group.Go(func() (err error) { layers, err = v.layers(ctx); return err })
	group.Go(func() (err error) {
		history, err = v.api.DescribeInstanceHistory(ctx, operator.DescribeInstanceHistoryRequest{
			InstanceId: i.InstanceId, AfterSequence: max(0, i.StatusSequence-v.upToPage()),
		})
		return err
	})
	group.Go(func() (err error) {
		commands, err = v.api.DescribeCommands(ctx, operator.DescribeCommandsRequest{InstanceId: i.InstanceId, Page: operator.Page{MaxResults: v.upToPage()}})
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	p := instancePage{
		instanceRow: instanceRow{i, layers.Names(i.LayerIds), problems(i)},
		Actions:     v.buttonsFor(i), Diagram: diagramOf(i), Failed: blamed(i, commands),
	}
	if n := slices.IndexFunc(commands, func(c operator.Command) bool { return c.Status == "pending" && !c.AcknowledgedAt.IsZero() }); n >= 0 {
		p.Running = &commands[n]
	}
	p.Timeline, p.Pager = pagedNewest(v, timeline(history, commands))
	v.Page, v.Tab, v.Title, v.Busy = "instance", "instances", i.Hostname, isBusy(i)
	return p, nil
}

func isBusy(i operator.Instance) bool { return tone(i.Status) == "busy" || len(i.CommandIds) > 0 }

// blamed finds, among commands that come newest first, the failed one that explains an instance's trouble.
func blamed(i operator.Instance, commands []operator.Command) *operator.Command {
	for _, suspect := range []struct {
		troubled bool
		kind     string
	}{{i.Status == "setup_failed", "setup"}, {i.Behind != "", "configure"}, {i.UsersProblem != "", "sync_remote_users"}} {
		n := slices.IndexFunc(commands, func(c operator.Command) bool { return c.Type == suspect.kind && c.Status != "pending" })
		if suspect.troubled && n >= 0 && commands[n].Status == "failed" {
			return &commands[n]
		}
	}
	return nil
}

// timeline merges a history, oldest first, with commands, newest first, and is newest first.
// Times are in whole seconds, so within one a command goes just before the change that it caused.
func timeline(history []operator.StatusChange, commands []operator.Command) []moment {
	var all []moment
	for n, change := range history {
		caused := slices.IndexFunc(commands, func(c operator.Command) bool { return c.CommandId == change.CommandId })
		for last := len(commands) - 1; last >= 0 && (caused >= 0 && last >= caused || commands[last].CreatedAt.Before(change.At.Time)); last-- {
			all, commands = append(all, moment{Command: &commands[last]}), commands[:last]
		}
		all = append(all, moment{Change: &history[n]})
	}
	for n := range slices.Backward(commands) {
		all = append(all, moment{Command: &commands[n]})
	}
	slices.Reverse(all)
	return all
}
