package rig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestABackupOfFormat1MigratesOnAWS(t *testing.T) {
	t.Parallel()
	params := only(t, planes(t)(), "testdata/format-1.txtar")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if err := os.CopyFS(filepath.Join(env.WorkDir, "old"), os.DirFS("../e2e/testdata/formats/1")); err != nil {
			return err
		}
		return setUp(env)
	}
	testscript.Run(t, params)
}
