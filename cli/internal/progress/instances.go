package progress

import (
	"context"
	"fmt"
	"slices"

	"muster/shared/operator"
)

// Goal is the status that a request leads to, and those on the way there. Any other ends the wait as a failure.
type Goal struct {
	Status string
	Via    []string
}

// Journey is one instance's way to a goal.
type Journey struct {
	operator.Instance
	// Error says why the request did not end well, and FailedCommand gives the details.
	Error         string            `json:",omitempty"`
	FailedCommand *operator.Command `json:",omitempty"`

	// Seen is the Sequence of the last history entry that is behind us.
	Seen  int  `json:"-"`
	Ended bool `json:"-"`
}

// Instances follows each instance's history to the journey's end. Statuses alone
// would not do: one may come and go between two looks.
func (w *Watcher) Instances(ctx context.Context, journeys []*Journey, goal Goal) error {
	return w.travel(ctx, journeys, func(j *Journey) error { return w.advance(ctx, j, goal) })
}

// travel refreshes and steps the journeys that are under way, until all have ended.
func (w *Watcher) travel(ctx context.Context, journeys []*Journey, step func(*Journey) error) error {
	return w.Poll(ctx, func() (bool, error) {
		under := slices.DeleteFunc(slices.Clone(journeys), func(j *Journey) bool { return j.Ended })
		if err := w.Refresh(ctx, under); err != nil {
			return false, err
		}
		done := true
		for _, j := range under {
			if err := step(j); err != nil {
				return false, err
			}
			done = done && j.Ended
		}
		return done, nil
	})
}

// Refresh reads the journeys' instances again.
func (w *Watcher) Refresh(ctx context.Context, journeys []*Journey) error {
	for batch := range slices.Chunk(journeys, 100) {
		request := operator.DescribeInstancesRequest{IncludeDeleted: true}
		byID := map[string]*Journey{}
		for _, j := range batch {
			request.InstanceIds, byID[j.InstanceId] = append(request.InstanceIds, j.InstanceId), j
		}
		instances, err := w.Client.DescribeInstances(ctx, request)
		if err != nil {
			return err
		}
		for _, instance := range instances {
			if j := byID[instance.InstanceId]; j != nil {
				j.Instance = instance
			}
		}
	}
	return nil
}

func (w *Watcher) advance(ctx context.Context, j *Journey, goal Goal) error {
	if j.StatusSequence <= j.Seen {
		return nil
	}
	history, err := w.Client.DescribeInstanceHistory(ctx, operator.DescribeInstanceHistoryRequest{InstanceId: j.InstanceId, AfterSequence: j.Seen})
	if err != nil {
		return err
	}
	for _, change := range history {
		// A newer entry waits for the next look, so that the instance is never older than its journey.
		if j.Ended || change.Sequence > j.StatusSequence {
			break
		}
		if !slices.Contains(goal.Via, change.Status) {
			if err := w.end(ctx, j, change, goal); err != nil {
				return err
			}
		}
		j.Seen = change.Sequence
		w.step(change.At, j.Hostname, change.Status, change.Reason)
	}
	return nil
}

func (w *Watcher) end(ctx context.Context, j *Journey, change operator.StatusChange, goal Goal) error {
	// A host whose agent is gone is deleted all the same, and that is what was asked for.
	if change.CommandId != "" && goal.Status != "deleted" {
		commands, err := w.Client.DescribeCommands(ctx, operator.DescribeCommandsRequest{CommandIds: []string{change.CommandId}})
		if err != nil {
			return err
		}
		if len(commands) == 1 && commands[0].Status == "failed" {
			j.FailedCommand = &commands[0]
		}
	}
	j.Ended = true
	switch {
	case change.Status == "setup_failed":
		j.Error = fmt.Sprintf("%[1]s is setup_failed; mend the cause, then run `muster setup %[1]s --wait`", j.Hostname)
	case change.Status != goal.Status:
		j.Error = fmt.Sprintf("%s became %s instead of %s: %s", j.Hostname, change.Status, goal.Status, change.Reason)
	case j.FailedCommand != nil:
		j.Error = fmt.Sprintf("%s is %s, but its %s failed", j.Hostname, change.Status, j.FailedCommand.Type)
	}
	return nil
}
