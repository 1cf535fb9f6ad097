package core

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/shared/protocol"
)

func TestSetupMendsAnRPMRubyThatLacksItsLibraries(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	t.Setenv("MUSTER_RUBY", "")
	h := Host{Run: protocol.Run{Type: protocol.Setup, Recipes: []string{"shop"}}}
	for _, c := range []struct{ script, want string }{
		{"", "install ruby, rubygems, rubygem(json)"}, {"exit 1", "install rubygems, rubygem(json)"}, {"exit 0", ""},
	} {
		if c.script != "" {
			if err := os.WriteFile(filepath.Join(folder, "ruby"), []byte("#!/bin/sh\n"+c.script), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		changes, err := ruby{}.check(t.Context(), h)
		if got := append(changes, change{})[0].what; err != nil || got != c.want {
			t.Errorf("a ruby that does %q gave %q (%v), want %q", c.script, got, err, c.want)
		}
	}
}

func TestSetupRefusesARubyThatIsTooOldForChef18(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ruby")
	t.Setenv("MUSTER_RUBY", path)
	for _, c := range []struct {
		chef, version string
		refused       bool
	}{{"18", "2.7.4", true}, {"18", "3.0.2", false}, {"12", "2.7.4", false}} {
		if err := os.WriteFile(path, []byte("#!/bin/sh\nprintf "+c.version), 0o755); err != nil {
			t.Fatal(err)
		}
		h := Host{Run: protocol.Run{Type: protocol.Setup, Recipes: []string{"shop"}}}
		h.Run.Stack.Chef = c.chef
		_, err := ruby{}.check(t.Context(), h)
		if refused := err != nil && strings.Contains(err.Error(), "need Ruby 3.0"); refused != c.refused || !refused && err != nil {
			t.Errorf("Chef %s on Ruby %s gave %v", c.chef, c.version, err)
		}
	}
}
