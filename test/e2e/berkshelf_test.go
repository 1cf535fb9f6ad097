package e2e

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/test/e2e/harness"
	"muster/test/supermarket"
)

// The script's folder market is served as a Supermarket at $MARKET.
func TestBerkshelf(t *testing.T) {
	params := harness.Params(t, harness.NewLocal, "testdata/berkshelf/berksfile.txtar")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		market := httptest.NewServer(supermarket.Handler(filepath.Join(env.WorkDir, "market")))
		env.Defer(market.Close)
		env.Setenv("MARKET", market.URL)
		env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, "cache"))
		return setUp(env)
	}
	testscript.Run(t, params)
}
