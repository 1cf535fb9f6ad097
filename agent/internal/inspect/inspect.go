// Package inspect has the commands of opsworks-agent-cli. They show the runs that this host has kept,
// repeat one, and report on the agent. None of them calls the server.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"

	"muster/agent/internal/state"
	"muster/agent/internal/upgrade"
	"muster/agent/internal/worker"
)

// Agent is what the commands need from the program that they are part of.
type Agent struct {
	Version string
	// Command makes a command that takes --root, as the program's other commands do.
	Command func(use, short string, do func(context.Context, *cobra.Command, state.Root) error) *cobra.Command
	// Running reports whether the agent runs under a root.
	Running func(state.Root) bool
}

// inspection is one of opsworks-agent-cli's commands under way.
type inspection struct {
	root    state.Root
	agent   Agent
	args    []string
	history []worker.Stored
	out     io.Writer
}

// Commands returns the commands of opsworks-agent-cli.
func Commands(agent Agent) []*cobra.Command {
	command := func(use, short string, most int, do func(inspection, context.Context) error) *cobra.Command {
		c := agent.Command(use, short, func(ctx context.Context, cmd *cobra.Command, root state.Root) error {
			if err := upgrade.HandOver(root); err != nil {
				return err
			}
			history, err := worker.History(root)
			if errors.Is(err, fs.ErrPermission) {
				return fmt.Errorf("%w; run as root", err)
			} else if err != nil {
				return err
			}
			return do(inspection{root, agent, cmd.Flags().Args(), history, cmd.OutOrStdout()}, ctx)
		})
		c.Args = cobra.MaximumNArgs(most)
		return c
	}
	var internal bool
	getJSON := command("get_json [ACTIVITY] [DATE]", "Print the JSON that a run's recipes got", 2,
		func(i inspection, _ context.Context) error { return i.getJSON(internal) })
	getJSON.Flags().BoolVarP(&internal, "internal", "i", false, "print OpsWorks' internal form")
	return []*cobra.Command{
		command("list_commands [ACTIVITY] [DATE]", "List the runs that this host has kept, oldest first", 2, inspection.listCommands),
		command("show_log [ACTIVITY] [DATE]", "Print a run's log, or the end of the latest", 2, inspection.showLog),
		getJSON,
		command("run_command [ACTIVITY] [DATE] | FILE", "Run a kept run's recipes again, or those of a file as get_json prints it", 2, inspection.runCommand),
		command("stack_state", "Print the stack as the latest run saw it", 0, inspection.stackState),
		command("agent_report", "Say how the agent is", 0, inspection.agentReport),
		command("instance_report", "Say how the agent is, and describe the instance", 0, inspection.instanceReport),
	}
}
