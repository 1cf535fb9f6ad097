package infra

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Exit code 194 would have SSM reboot the host.
func TestTheDoorbellExitsWithZeroOrOne(t *testing.T) {
	script := strings.Join(at(doorbell(), "mainSteps", 0, "inputs", "runCommand").([]string), "\n")
	for agentExit, want := range map[string]int{"0": 0, "194": 1, "137": 1} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "muster-agent"), []byte("#!/bin/sh\necho \"asked to $*\"\nexit "+agentExit+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		ring := exec.Command("sh", "-c", script)
		ring.Env = []string{"PATH=" + folder}
		output, _ := ring.CombinedOutput() // the exit code is checked below
		if got := ring.ProcessState.ExitCode(); got != want || !strings.Contains(string(output), "asked to ring\n") {
			t.Errorf("when the agent exits with %s, the script exits with %d and says %q", agentExit, got, output)
		}
	}
}
