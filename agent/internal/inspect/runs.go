package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/agent/internal/stackdata"
	"muster/agent/internal/worker"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

const (
	dateLayout = "2006-01-02T15:04:05"
	tailLines  = 100
)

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
		if !strings.HasSuffix(recipe, "]") {
			recipe = "recipe[" + recipe + "]"
		}
		runList = append(runList, recipe)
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
	settings := worker.Settings{Root: i.root, Version: i.agent.Version}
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
		if len(s.Run.Recipes) > 0 && !s.Run.WhyRun {
			s.Run.Type, s.Run.Recipes = protocol.ExecuteRecipes, nil
			for _, item := range listed.RunList {
				s.Run.Recipes = append(s.Run.Recipes, recipeItem.ReplaceAllString(item, "$1"))
			}
			s.Run.CustomJSON, err = json.Marshal(node)
			return s, err
		}
	}
	return s, errors.New("this host has no cookbooks, as it has run no recipes; assign it to a layer that has some")
}
