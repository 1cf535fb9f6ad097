package command

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/cli/internal/stackfile"
	"muster/cli/internal/terminal"
	"muster/shared/operator"
)

// outcome is what plan and apply print as JSON.
type outcome struct {
	Stack           string
	StackId         string `json:",omitempty"`
	CookbooksSha256 string `json:",omitempty"`
	Applied         bool
	Changes         []operator.Change
}

func fileFlag(cmd *cobra.Command) *string {
	path := cmd.Flags().StringP("file", "f", "muster.yaml", "the stack `file`")
	_ = cmd.MarkFlagFilename("file", "yaml", "yml", "json") // it fails only for a flag that is not there
	return path
}

func plan() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: "plan", Short: "Check a stack file, and show what apply would change", Args: takesNothing}
	path := fileFlag(cmd)
	// A script may pass the same flags to plan and apply.
	cmd.Flags().BoolP("yes", "y", false, "has no effect, since plan asks nothing")
	return s.offline(cmd, func(ctx context.Context, _ []string) error {
		stack, planned, err := s.plan(ctx, *path)
		if err != nil {
			return err
		}
		return s.showOutcome(stack, planned, false)
	})
}

func apply() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{
		Use: "apply", Short: "Make a stack, its layers and its cookbooks match a stack file", Args: takesNothing,
		Long: "Make a stack, its layers and its cookbooks match a stack file, all at once or not at all.\n" +
			"Nothing runs because of it: each host gets the changes with its next command.",
	}
	path := fileFlag(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	return s.offline(cmd, func(ctx context.Context, _ []string) error {
		stack, planned, err := s.plan(ctx, *path)
		if err != nil {
			return err
		}
		if len(planned.Changes) == 0 {
			return s.showOutcome(stack, planned, false)
		}
		if !*yes {
			if err := s.confirm(ctx, fmt.Sprintf("Apply this to the stack %s?", stack.Request.Name)); err != nil {
				return err
			}
			// What was agreed to holds only for the stack as it was shown.
			stack.Request.IfVersion = &planned.Version
		}
		if stack.Archive != nil {
			if err := s.api.UploadCookbooks(ctx, stack.Archive); err != nil {
				return fmt.Errorf("publishing the cookbooks: %w", err)
			}
		}
		applied, err := s.api.ApplyStack(ctx, stack.Request)
		if err != nil {
			return err
		}
		return s.showOutcome(stack, applied, true)
	})
}

// plan reads the file before it looks for the server, so that a file can be checked without one.
func (s *session) plan(ctx context.Context, path string) (stack *stackfile.Stack, planned operator.ApplyStackResult, err error) {
	if stack, err = stackfile.Load(ctx, path); err != nil {
		return nil, planned, err
	}
	for _, warning := range stack.Warnings {
		s.errs.Line("warning: %s", warning)
	}
	if err := s.connect(ctx); err != nil {
		return nil, planned, err
	}
	request := stack.Request
	request.DryRun = true
	if planned, err = s.api.ApplyStack(ctx, request); err != nil {
		return nil, planned, err
	}
	for _, change := range planned.Changes {
		s.showChange(change)
	}
	return stack, planned, nil
}

func (s *session) showChange(change operator.Change) {
	mark := map[string]terminal.Styled{
		"create": {Colour: terminal.Green, Text: "+ create"},
		"delete": {Colour: terminal.Red, Text: "- delete"},
	}[change.Action]
	s.say.Line("%s %s %s", cmp.Or(mark, terminal.Styled{Colour: terminal.Yellow, Text: "~ " + change.Action}), change.Kind, change.Name)
	for _, field := range change.Fields {
		if change.Action == "create" {
			s.say.Line("    %s: %s", field.Field, field.To)
		} else {
			s.say.Line("    %s: %s -> %s", field.Field, cmp.Or(field.From, "(none)"), cmp.Or(field.To, "(none)"))
		}
	}
}

func (s *session) showOutcome(stack *stackfile.Stack, result operator.ApplyStackResult, applied bool) error {
	name, changes := stack.Request.Name, count(len(result.Changes), "change")
	switch {
	case s.json:
		return s.out.JSON(outcome{name, result.StackId, stack.Request.CookbooksSha256, applied, append([]operator.Change{}, result.Changes...)})
	case len(result.Changes) == 0:
		s.out.Line("No changes: the stack %s matches the file.", name)
	case !applied:
		s.out.Line("Plan: %s to the stack %s.", changes, name)
	case result.Version == 0:
		s.out.Line("Applied %s to the stack %s. Hosts join it with a token from `muster token create`.", changes, name)
	default:
		s.out.Line("Applied %s to the stack %s. Each host gets them with its next command, such as `muster setup`.", changes, name)
	}
	return nil
}

func (s *session) confirm(ctx context.Context, question string) error {
	if !terminal.IsTerminal(s.cmd.InOrStdin()) {
		return errors.New("nothing was changed: there is no terminal on which to ask; add --yes to go ahead")
	}
	s.errs.Prompt(question + " [y/N]")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.cmd.InOrStdin()).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was changed")
		}
	}
	return nil
}
