// Muster is the operator's tool, and with `muster serve` the control plane.
package main

import (
	"context"
	"os"

	"muster/cli/internal/command"
)

// version is set by the linker.
var version string

func main() {
	root := command.New(version)
	os.Exit(command.Execute(context.Background(), root))
}
