package e2e

import (
	"testing"

	"muster/test/e2e/harness"
)

// TestBusy has the scripts that keep a fleet at work, and so must not run beside the others.
func TestBusy(t *testing.T) { harness.Run(t, "testdata/busy", harness.NewLocal) }
