package core

import (
	"os"
	"path/filepath"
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
