package engine

import (
	"cmp"
	"context"
	"strings"

	"muster/agent/internal/facts"
)

// cheapFacts gives the host the node's name, unless a recipe has renamed the host since the run began.
func (r *run) cheapFacts() map[string]any {
	cheap, name := facts.Cheap(), r.options.NodeName
	machineName, _ := cheap["machinename"].(string)
	r.firstMachineName = cmp.Or(r.firstMachineName, machineName)
	if name == "" || machineName != r.firstMachineName {
		return cheap
	}
	cheap["hostname"], _, _ = strings.Cut(name, ".")
	cheap["fqdn"] = name
	if domain, ok := cheap["domain"].(string); ok && cheap["hostname"] == name {
		cheap["fqdn"] = name + "." + domain
	}
	return cheap
}

func lazyFacts() []string { return append(facts.LazyNames(), "languages") }

// facts serves the ohai resource, which looks at the host again.
func (r *run) facts(context.Context, struct{}) (any, error) {
	return map[string]any{"facts": r.cheapFacts(), "lazy_facts": lazyFacts()}, nil
}

// fact gathers one of lazyFacts.
func (r *run) fact(ctx context.Context, name string) (any, error) {
	if name == "languages" {
		return facts.Languages(ctx, r.options.Ruby)
	}
	return facts.Lazy(ctx, name)
}
