package core

import (
	"context"
	"os"
	"os/exec"

	"muster/agent/internal/engine"
	"muster/shared/protocol"
)

// rubyLibraryRPMs hold parts of Ruby that the engine needs, and that the package ruby only recommends.
var rubyLibraryRPMs = []string{"rubygems", "rubygem(json)"}

// ruby installs the interpreter, when there are recipes to run and none is found.
type ruby struct{}

func (ruby) check(ctx context.Context, h Host) ([]change, error) {
	if len(h.Run.Recipes) == 0 {
		return nil, nil
	}
	path, err := engine.FindRuby()
	switch {
	case os.Getenv("MUSTER_RUBY") != "":
		return nil, err // no package mends a wrong MUSTER_RUBY
	case err != nil && have("apt-get"):
		return []change{install(ctx, h, []string{"ruby"})}, nil
	case err != nil:
		return []change{install(ctx, h, append([]string{"ruby"}, rubyLibraryRPMs...))}, nil
	case h.Run.Type == protocol.Setup && !have("apt-get") && exec.CommandContext(ctx, path, "--disable-gems", "-rrubygems", "-rjson", "-e", "").Run() != nil:
		return []change{install(ctx, h, rubyLibraryRPMs)}, nil
	}
	return nil, nil
}
