//go:build clients

package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/test/e2e/harness"
)

func TestAWSCLI(t *testing.T) {
	t.Parallel()
	harness.Run(t, "testdata/cli", harness.NewLocal)
}

func TestOpenTofu(t *testing.T) {
	t.Parallel()
	module, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	output := func(name string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Stderr = module, os.Stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s %s: %v", name, args, err)
		}
		return strings.TrimSpace(string(out))
	}
	bin := t.TempDir()
	output("go", "build", "-buildvcs=false", "-o", bin, "./cli/cmd/muster", "./agent/cmd/muster-agent")
	tofu, err := filepath.EvalSymlinks(output("tools/need", "tofu"))
	if err != nil {
		t.Fatal(err)
	}
	home := filepath.Dir(filepath.Dir(tofu))
	ruby := output("tools/need", "ruby")
	for _, scenario := range []string{"life", "updates"} {
		t.Run(scenario, func(t *testing.T) {
			work := t.TempDir()
			cmd := exec.CommandContext(t.Context(), filepath.Join(module, "tools/throwaway"), "--keep", work, "--show", bin, "--show", module, "--show", home,
				filepath.Join(module, "test/clients/testdata/tofu/run"), tofu, filepath.Join(home, "plugins"), scenario)
			cmd.Dir = work
			cmd.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + work, "MUSTER_RUBY=" + ruby, "AWS_EC2_METADATA_DISABLED=true"}
			out, err := cmd.CombinedOutput()
			if t.Logf("%s", out); err != nil {
				t.Fatal(err)
			}
		})
	}
}
