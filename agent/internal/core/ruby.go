package core

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"

	"muster/agent/internal/engine"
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
	if os.Getenv("MUSTER_RUBY") != "" {
		if err == nil {
			err = checkVersion(ctx, h, path)
		}
		return nil, err // no package mends a wrong MUSTER_RUBY
	}
	if path != "" {
		if err := checkVersion(ctx, h, path); err != nil {
			return nil, err
		}
	}
	var missing []string
	if path == "" {
		missing = []string{"ruby"}
	}
	if !have("apt-get") && (path == "" || h.Run.Type.Spec().AllCoreSteps && !hasLibraries(ctx, path)) {
		missing = append(missing, rubyLibraryRPMs...)
	}
	if len(missing) == 0 {
		return nil, nil
	}
	return []change{install(ctx, h, missing)}, nil
}

func hasLibraries(ctx context.Context, ruby string) bool {
	return exec.CommandContext(ctx, ruby, "--disable-gems", "-rrubygems", "-rjson", "-e", "").Run() == nil
}

// checkVersion stops a Setup early if the Ruby is too old for Chef 18. Every run checks again, in the engine.
func checkVersion(ctx context.Context, h Host, ruby string) error {
	if h.Run.Stack.Chef != "18" || !h.Run.Type.Spec().AllCoreSteps {
		return nil
	}
	version, err := exec.CommandContext(ctx, ruby, "--disable-gems", "-e", "print RUBY_VERSION").Output()
	if err != nil {
		return fmt.Errorf("asking %s for its version: %w", ruby, err)
	}
	if bytes.HasPrefix(version, []byte("1.")) || bytes.HasPrefix(version, []byte("2.")) {
		return fmt.Errorf("cookbooks for Chef 18 need Ruby 3.0 or later, and %s is %s: install a newer one, and name it in "+
			"MUSTER_RUBY unless it is the first on PATH", ruby, version)
	}
	return nil
}
