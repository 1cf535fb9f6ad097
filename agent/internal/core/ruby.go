package core

import (
	"context"
	"os"

	"muster/agent/internal/engine"
)

// ruby installs the interpreter, when there are recipes to run and none is found.
type ruby struct{}

func (ruby) check(ctx context.Context, h Host) ([]change, error) {
	if len(h.Run.Recipes) == 0 {
		return nil, nil
	}
	_, err := engine.FindRuby()
	if err == nil || os.Getenv("MUSTER_RUBY") != "" {
		return nil, err // no package mends a wrong MUSTER_RUBY
	}
	return []change{install(ctx, h, []string{"ruby"})}, nil
}
