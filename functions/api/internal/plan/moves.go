package plan

import (
	"time"

	"muster/functions/api/internal/definition"
	"muster/shared/lifecycle"
)

// Rule gives the steps, each after the one before, that accept a request about an instance.
type Rule func(i lifecycle.Instance, s lifecycle.Stack, now time.Time) ([]lifecycle.Step, error)

// One makes the result of a Rule that has a single step.
func One(step lifecycle.Step, err error) ([]lifecycle.Step, error) {
	return []lifecycle.Step{step}, err
}

// Move is a request about one of many instances. That is the zero Instance if a stack file is to create it.
type Move struct {
	Instance lifecycle.Instance
	Accept   Rule
}

// rehearseMoves gathers the refusals that the moves would meet.
func rehearseMoves(p *definition.Problems, s lifecycle.Stack, moves []Move, now time.Time) {
	for _, m := range moves {
		if _, err := m.Accept(m.Instance, s, now); err != nil {
			p.Add("%v", err)
		}
	}
}
