package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/agent/internal/stackdata"
	"muster/agent/internal/state"
	"muster/agent/internal/upgrade"
	"muster/agent/internal/worker"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

const (
	dateLayout = "2006-01-02T15:04:05"
	tailLines  = 100
)

// inspection is one of opsworks-agent-cli's commands under way.
type inspection struct {
	root    state.Root
	version string
	args    []string
	history []worker.Stored
	out     io.Writer
}

// inspectionCommands are those of opsworks-agent-cli.
func inspectionCommands(version string) []*cobra.Command {
	command := func(use, short string, most int, do func(inspection, context.Context) error) *cobra.Command {
		c := rooted(use, short, func(ctx context.Context, cmd *cobra.Command, root state.Root) error {
			if err := upgrade.HandOver(root); err != nil {
				return err
			}
			history, err := worker.History(root)
			if errors.Is(err, fs.ErrPermission) {
				return fmt.Errorf("%w; run as root", err)
			} else if err != nil {
				return err
			}
			return do(inspection{root, version, cmd.Flags().Args(), history, cmd.OutOrStdout()}, ctx)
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

func date(s worker.Stored) string { return s.Run.SentAt.UTC().Format(dateLayout) }

// matching keeps the runs of which each argument is the activity or the date.
func matching(history []worker.Stored, args []string) ([]worker.Stored, error) {
	found := slices.DeleteFunc(slices.Clone(history), func(s worker.Stored) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return arg != string(s.Run.Type) && arg != date(s) })
	})
	switch {
	case len(history) == 0:
		return nil, errors.New("this host has kept no run; it has had none since it last joined a stack")
	case len(found) == 0:
		return nil, fmt.Errorf("this host has kept no run for %q; give an activity or a date that list_commands shows", strings.Join(args, " "))
	}
	return found, nil
}

func latest(history []worker.Stored, args []string) (worker.Stored, error) {
	found, err := matching(history, args)
	if err != nil {
		return worker.Stored{}, err
	}
	return found[len(found)-1], nil
}

func (i inspection) listCommands(context.Context) error {
	found, err := matching(i.history, i.args)
	for _, s := range found {
		fmt.Fprintf(i.out, "%s        %s\n", date(s), s.Run.Type)
	}
	return err
}

func (i inspection) showLog(context.Context) error {
	s, err := latest(i.history, i.args)
	if err != nil {
		return err
	}
	log, err := os.ReadFile(s.LogPath(i.root))
	if err != nil {
		return fmt.Errorf("%w; `muster logs` may still have it", err)
	}
	if len(i.args) == 0 {
		lines := slices.Collect(bytes.Lines(log))
		log = bytes.Join(lines[max(0, len(lines)-tailLines):], nil)
	}
	_, err = i.out.Write(log)
	return err
}

func (i inspection) printJSON(value any) error {
	encoder := json.NewEncoder(i.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (i inspection) getJSON(internal bool) error {
	s, err := latest(i.history, i.args)
	if err != nil {
		return err
	}
	data, err := stackdata.Build(s.Run, s.Version, false)
	if err != nil {
		return err
	}
	if internal {
		return i.printJSON(data.Internal(s.Run, s.Version))
	}
	runList := []string{}
	for _, recipe := range s.Run.Recipes {
		runList = append(runList, "recipe["+recipe+"]")
	}
	data.Attributes.Set("run_list", runList)
	return i.printJSON(data.Attributes)
}

func (i inspection) stackState(context.Context) error {
	s, err := latest(i.history, nil)
	if err != nil {
		return err
	}
	// Only a run with recipes is told of the apps and databases.
	for _, earlier := range slices.Backward(i.history) {
		if len(earlier.Run.Recipes) > 0 {
			now := s.Run
			s.Run = earlier.Run
			s.Run.Type, s.Run.SentAt, s.Run.Stack, s.Run.Layers, s.Run.Self, s.Run.Peers = now.Type, now.SentAt, now.Stack, now.Layers, now.Self, now.Peers
			break
		}
	}
	return i.printJSON(stackdata.State(s.Run, s.Version))
}

func (i inspection) runCommand(ctx context.Context) error {
	settings := worker.Settings{Root: i.root, Version: i.version}
	if _, err := latest(i.history, nil); err != nil {
		return err
	}
	return settings.Repeat(ctx, i.out, func(history []worker.Stored) (worker.Stored, error) {
		if len(i.args) == 1 && strings.ContainsAny(i.args[0], "./") {
			return fromFile(history, i.args[0])
		}
		return latest(history, i.args)
	})
}

var recipeItem = regexp.MustCompile(`^recipe\[(.*)\]$`)

// fromFile is the latest run that had recipes, with a file's run list and attributes.
func fromFile(history []worker.Stored, path string) (s worker.Stored, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	node, err := ordered.Parse(data)
	if err != nil {
		return s, fmt.Errorf("%s is not a JSON object: %w", path, err)
	}
	var listed struct {
		RunList []string `json:"run_list"`
	}
	if json.Unmarshal(data, &listed) != nil || len(listed.RunList) == 0 {
		return s, fmt.Errorf(`%s has no run list; give it "run_list": ["recipe[COOKBOOK::RECIPE]"]`, path)
	}
	node.DeleteFunc(func(key string, _ any) bool { return key == "run_list" })
	for _, s := range slices.Backward(history) {
		if len(s.Run.Recipes) > 0 {
			s.Run.Type, s.Run.Recipes, s.Run.WhyRun = protocol.ExecuteRecipes, nil, false
			for _, item := range listed.RunList {
				s.Run.Recipes = append(s.Run.Recipes, recipeItem.ReplaceAllString(item, "$1"))
			}
			s.Run.CustomJSON, err = json.Marshal(node)
			return s, err
		}
	}
	return s, errors.New("this host has no cookbooks, as it has run no recipes; assign it to a layer that has some")
}
