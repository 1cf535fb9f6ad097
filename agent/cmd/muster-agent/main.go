// Command muster-agent joins a host to a Muster stack and runs the stack's commands on it.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"muster/agent/internal/core"
	"muster/agent/internal/daemon"
	"muster/agent/internal/environment"
	"muster/agent/internal/solo"
)

// version is set by the linker in a release.
var version string

func main() {
	root := &cobra.Command{
		Use: "muster-agent", Short: "Join this host to a Muster stack, and run the stack's cookbooks on it",
		Version: buildVersion(), SilenceUsage: true, SilenceErrors: true,
	}
	if filepath.Base(os.Args[0]) == core.CLIName {
		root.Use = core.CLIName
	}
	root.AddCommand(daemon.Commands(root.Version)...)
	byHand := solo.Command()
	byHand.PersistentPreRun = func(*cobra.Command, []string) { environment.CompletePath() }
	root.AddCommand(byHand)
	if err := root.Execute(); err != nil {
		if !errors.Is(err, solo.ErrRunFailed) {
			fmt.Fprintln(os.Stderr, root.Name()+":", err)
		}
		os.Exit(daemon.ExitCode(err))
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
