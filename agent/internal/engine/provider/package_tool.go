package provider

import (
	"context"
	"io"

	"muster/agent/internal/packaging"
)

func init() { planners["package_tool"] = func() planner { return &packageTool{} } }

// packageTool serves an execute resource whose command is a package manager's, as in apt_update.
type packageTool struct{ execute }

func (p *packageTool) plan(ctx context.Context, r Request) ([]Step, error) {
	steps, err := p.execute.plan(ctx, r)
	return appliedBy(steps, func() error { return newHostTools(ctx, r, p.Timeout).transact(p.Command.Argv...) }), err
}

func (h hostTools) packaging() packaging.Tools {
	var output io.Writer
	if !h.Sensitive {
		output = h.Output
	}
	return packaging.Tools{Parent: h.Parent, Settings: h.settings, Log: h.Output, Output: output}
}

// transact is run for a package manager's command.
func (h hostTools) transact(argv ...string) error {
	status, output, err := h.packaging().Run(h.ctx, argv...)
	if err != nil || status == 0 {
		return err
	}
	return h.failure(argv[0], status, output)
}

// consult returns the output of a package manager's command that changes no package, and must succeed.
func (h hostTools) consult(input string, argv ...string) (string, error) {
	answer, err := h.packaging().Query(h.ctx, input, argv...)
	if err == nil && answer.Status != 0 {
		err = h.failure(argv[0], answer.Status, answer.Stderr)
	}
	return answer.Stdout, err
}
