package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/test/e2e/harness"
)

// TestFormats gives each script in testdata/formats a copy of what earlier releases stored.
func TestFormats(t *testing.T) {
	const dir = "testdata/formats"
	scripts, _ := filepath.Glob(dir + "/*.txtar") // the pattern is well formed
	params := harness.Params(t, harness.NewLocal, scripts...)
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if err := os.CopyFS(filepath.Join(env.WorkDir, "formats"), os.DirFS(dir)); err != nil {
			return err
		}
		return setUp(env)
	}
	testscript.Run(t, params)
}
