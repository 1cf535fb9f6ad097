package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"muster/agent/internal/engine/process"
	"muster/shared/protocol"
)

const reportFormat = 1

// run is Go's side of one run.
type run struct {
	options Options
	log     *runLog
	input   nodeInput
	// firstMachineName is the kernel's name for the host when the run began.
	firstMachineName string
	// parent and settings are as Ruby last reported them.
	parent   process.Parent
	settings settings
	report   protocol.Report
	// diffBytes counts the diffs of all changes so far.
	diffBytes int
	data      stackData
	// outcome is nil until Ruby has finished in good order.
	outcome *outcome
}

// Run converges the host. A failed run returns an error, and the same failure in Result.Report.
func Run(ctx context.Context, o Options) (Result, error) {
	if o.Output == nil {
		o.Output = io.Discard
	}
	started := time.Now()
	o.limits = o.limits.orDefaults()
	r := &run{options: o, data: newStackData(), log: &runLog{to: o.Output, room: 2 * o.limits.output}, report: protocol.Report{Format: reportFormat}}
	defer r.data.folders.close()
	node, err := r.execute(ctx)
	if err != nil {
		r.report.Failure = &protocol.Failure{Message: err.Error()}
	}
	r.log.summary(r.report, o.WhyRun || r.settings.WhyRun, time.Since(started))
	if r.report.Failure != nil {
		return Result{Report: r.report}, errors.New(describe(r.report.Failure))
	}
	return Result{Report: r.report, Node: node}, nil
}

// execute returns the node to save. A failure in the cookbooks is in the report; any other is its error.
func (r *run) execute(ctx context.Context) (node []byte, err error) {
	if !slices.Contains([]int{11, 12, 18}, r.options.Dialect) {
		return nil, fmt.Errorf("there is no Chef dialect %d: choose 11, 12 or 18", r.options.Dialect)
	}
	if r.input, err = readNodeInput(r.options); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if r.log.ruby, err = process.NewPipe(&floodGate{to: r.log, limit: r.options.limits.output, stop: stop}); err != nil {
		return nil, err
	}
	answer, release := r.watched(stop)
	defer release()
	ending, err := converse(ctx, r.options, r.log.ruby.Child, answer)
	r.log.ruby.Close()
	switch {
	case ctx.Err() != nil && (r.outcome == nil || r.outcome.Failure != nil):
		return nil, fmt.Errorf("the run was interrupted: %w", context.Cause(ctx))
	case err != nil:
		return nil, err
	case r.outcome == nil:
		return nil, diedEarly(ending)
	}
	r.report.Total, r.report.Failure = r.outcome.Total, r.outcome.Failure
	if r.outcome.Node == nil {
		return nil, nil
	}
	return r.outcome.Node.encode()
}

// describe puts a failure in a compiler's form: the place, the resource, the message.
func describe(f *protocol.Failure) string {
	text := f.Message
	if f.Resource != "" {
		text = f.Resource + ": " + text
	}
	if f.File != "" {
		text = fmt.Sprintf("%s:%d: %s", f.File, f.Line, text)
	}
	return text
}
