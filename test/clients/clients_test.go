// Package clients runs OpsWorks' own clients, unmodified, against the real programs.
// The slow ones have the build tag clients; `make test-clients` runs them.
package clients

import (
	"os"
	"testing"

	"muster/test/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
