// Package e2e runs the scripts in testdata with the real programs. Package harness lists their commands.
package e2e

import (
	"os"
	"testing"

	"muster/test/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// TestLifecycle runs the scripts that hold for any control plane: they need no heartbeat and no deadline.
func TestLifecycle(t *testing.T) { harness.Run(t, "testdata/lifecycle", harness.NewLocal) }

// TestLocal runs the scripts that need `muster serve` itself, or timers of a few seconds.
func TestLocal(t *testing.T) { harness.Run(t, "testdata/local", harness.NewLocal) }
