package progress

import (
	"context"
	"encoding/json"
	"fmt"

	"muster/cli/internal/terminal"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// Changes returns the resources that a command changed, or in a why-run would have.
func (w *Watcher) Changes(ctx context.Context, c operator.Command) ([]protocol.ChangedResource, error) {
	if c.ChangedResources == 0 {
		return nil, nil
	}
	log, err := w.Client.DescribeReport(ctx, c.CommandId)
	if err != nil {
		return nil, err
	}
	var report protocol.Report
	if err := json.Unmarshal(log, &report); err != nil {
		return nil, fmt.Errorf("the report of %s cannot be read: %w", c.Hostname, err)
	}
	return report.Changed, nil
}

// ShowChanges lists one host's changes. A why-run's come with their diffs.
func ShowChanges(out *terminal.Printer, c operator.Command, changes []protocol.ChangedResource) {
	out.Line("")
	out.Line("%s: %s", terminal.Styled{Colour: terminal.Bold, Text: c.Hostname}, Detail(c))
	for _, change := range changes {
		where := fmt.Sprintf("%.2f s", change.Seconds)
		if c.WhyRun {
			where = fmt.Sprintf("%s:%d", change.File, change.Line)
		}
		out.Line("  * %s %s (%s)", change.Resource, change.Action, where)
		for _, says := range change.Changes {
			out.Line("    - %s", says)
		}
		if c.WhyRun {
			out.Block("      ", change.Diff)
		}
	}
}
