package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/test/e2e/harness"
)

// afterTheFixtures is the date on which the scripts run, as what was stored is past its retention some day.
var afterTheFixtures = time.Date(2027, 6, 1, 0, 0, 0, 0, time.UTC)

// TestFormats gives each script in testdata/formats a copy of what earlier releases stored.
func TestFormats(t *testing.T) {
	const dir = "testdata/formats"
	scripts, _ := filepath.Glob(dir + "/*.txtar") // the pattern is well formed
	params := harness.Params(t, harness.NewLocal, scripts...)
	if os.Getenv(harness.ProgramsVariable) == "" {
		// Reading the files tells the test cache of them.
		if err := os.CopyFS(t.TempDir(), os.DirFS(dir)); err != nil {
			t.Fatal(err)
		}
		again := exec.Command(os.Args[0], "-test.run=^TestFormats$")
		again.Env = append(os.Environ(), harness.ProgramsVariable+"="+harness.WithSettableClocks(t))
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if err := os.CopyFS(filepath.Join(env.WorkDir, "formats"), os.DirFS(dir)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(env.WorkDir, "clock"), []byte(time.Until(afterTheFixtures).String()), 0o644); err != nil {
			return err
		}
		return setUp(env)
	}
	testscript.Run(t, params)
}
