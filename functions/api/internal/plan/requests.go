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

// Request is what one operation asks of one of many instances. Instance is zero if the request creates it.
type Request struct {
	Instance lifecycle.Instance
	Accept   Rule
}

// rehearseRequests gathers the refusals that the requests would meet.
func rehearseRequests(p *definition.Problems, s lifecycle.Stack, requests []Request, now time.Time) {
	for _, m := range requests {
		if _, err := m.Accept(m.Instance, s, now); err != nil {
			p.Add("%v", err)
		}
	}
}
