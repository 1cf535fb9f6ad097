package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/test/e2e/harness"
)

// tutorialStep is an sh block of the tutorial, with the text block after it, if any, which is how its output must end.
type tutorialStep struct{ commands, output string }

func readTutorial(t *testing.T) (steps []tutorialStep) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(string(page), -1) {
		switch kind, text := block[1], block[2]; {
		case kind == "sh":
			steps = append(steps, tutorialStep{commands: text})
		case kind == "text" && len(steps) > 0:
			steps[len(steps)-1].output = text
		default:
			t.Fatalf("this block of the tutorial is neither commands (sh) nor their output (text):\n%s", block[0])
		}
	}
	// The first block builds into the checkout. The harness has built the same programs elsewhere.
	if len(steps) < 2 || !strings.HasPrefix(steps[0].commands, "make build\n") {
		t.Fatal("the tutorial must begin with make build, and have more steps")
	}
	return steps[1:]
}

func TestTheTutorialsCommandsDoWhatItSays(t *testing.T) {
	t.Parallel()
	const separator = "-- end of step --\n"
	steps := readTutorial(t)
	var script strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "%sprintf %%s '%s'\n", step.commands, separator)
	}
	printed, err := runShell(t, script.String())
	outputs := strings.Split(printed, separator)
	if err != nil || len(outputs) != len(steps)+1 {
		t.Fatalf("the tutorial stopped (%v) at:\n%s\nIt printed:\n%s", err, steps[min(len(outputs), len(steps))-1].commands, printed)
	}
	for i, step := range steps {
		if !strings.HasSuffix(outputs[i], step.output) {
			t.Errorf("these commands:\n%s\nprinted:\n%s\nbut the tutorial shows:\n%s", step.commands, outputs[i], step.output)
		}
	}
}

// runShell runs a script in a temporary folder until a command fails, and then ends whatever the script left running.
func runShell(t *testing.T, script string) (string, error) {
	harness.Params(t, harness.NewLocal) // checks for Ruby, and tells the test cache of the programs' sources
	dir := t.TempDir()
	// With a pipe, Run would wait for the script's background processes too.
	log, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-euc", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = []string{
		"PATH=" + harness.Programs() + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + dir, "TMPDIR=" + dir, "MUSTER_RUBY=" + os.Getenv("MUSTER_RUBY"), "AWS_EC2_METADATA_DISABLED=true",
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	failure := cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is empty unless the script failed
	printed, err := os.ReadFile(log.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(printed), failure
}
