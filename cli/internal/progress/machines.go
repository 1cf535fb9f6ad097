package progress

import (
	"context"
	"fmt"
	"slices"

	"muster/shared/operator"
)

// Settle shows each instance's history until nothing more is to happen to its machine.
// A journey that ends in a failure, or is held up by one, gets an Error.
func (w *Watcher) Settle(ctx context.Context, journeys []*Journey) error {
	return w.travel(ctx, journeys, func(j *Journey) error { return w.settle(ctx, j) })
}

func (w *Watcher) settle(ctx context.Context, j *Journey) error {
	var last operator.StatusChange
	if j.StatusSequence > j.Seen {
		history, err := w.Client.DescribeInstanceHistory(ctx, operator.DescribeInstanceHistoryRequest{InstanceId: j.InstanceId, AfterSequence: j.Seen})
		if err != nil {
			return err
		}
		for _, change := range history {
			if change.Sequence <= j.StatusSequence {
				j.Seen, last = change.Sequence, change
				w.step(change.At, j.Hostname, change.Status, change.Reason)
			}
		}
	}
	switch {
	case last.Status == "setup_failed":
		return w.end(ctx, j, last, Goal{Status: "online"})
	case j.Halted != "":
		j.Ended, j.Error = true, fmt.Sprintf("%s is %s, and its change has halted: %s", j.Hostname, j.Status, j.Halted)
	case j.UnderWay != "":
	case slices.Contains([]string{"start_failed", "stop_failed", "setup_failed", "connection_lost"}, j.Status):
		j.Ended, j.Error = true, fmt.Sprintf("%s is %s: %s", j.Hostname, j.Status, j.StatusReason)
	default:
		j.Ended = slices.Contains([]string{"online", "stopped", "deleted"}, j.Status)
	}
	return nil
}
