// Command muster-agent joins a host to a Muster stack and runs the stack's commands on it.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"muster/agent/internal/solo"
)

func main() {
	root := &cobra.Command{Use: "muster-agent", Short: "Muster's agent", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(solo.Command())
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "muster-agent:", err)
		os.Exit(1)
	}
}
