// Muster is the operator's tool, and with `muster serve` the control plane.
package main

import (
	"context"
	"os"

	"muster/cli/internal/command"
	"muster/cli/internal/serve"
)

// version is set by the linker.
var version string

func main() {
	root := command.New(version)
	server := serve.Command()
	server.Flags().Bool("json", false, "announce the endpoint as JSON")
	root.AddCommand(server)
	os.Exit(command.Execute(context.Background(), root))
}
