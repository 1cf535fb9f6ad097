package command

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/cli/internal/phrase"
	"muster/cli/internal/stackfile"
	"muster/cli/internal/terminal"
	"muster/shared/cookbooks"
	"muster/shared/operator"
)

// outcome is what plan and apply print as JSON.
type outcome struct {
	Stack           string
	StackId         string `json:",omitempty"`
	CookbooksSha256 string `json:",omitempty"`
	Applied         bool
	Changes         []operator.Change
	Runs            []operator.PlannedRun `json:",omitempty"`
	Warnings        []string              `json:",omitempty"`
	UnderWay        []string              `json:",omitempty"`
	// Files and LeftOut are for plan --files.
	Files   []string            `json:",omitempty"`
	LeftOut []cookbooks.LeftOut `json:",omitempty"`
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
	files := cmd.Flags().Bool("files", false, "also list the cookbooks' files that hosts will get, and what is left out")
	return s.offline(cmd, func(ctx context.Context, _ []string) error {
		stack, planned, err := s.plan(ctx, *path)
		if err != nil {
			return err
		}
		if !*files {
			return s.showOutcome(stack, planned, false, cookbooks.Packed{})
		}
		for _, name := range stack.Cookbooks.Files {
			s.say.Line("send %s", name)
		}
		for _, left := range stack.Cookbooks.LeftOut {
			s.say.Line("omit %s: %s", left.Path, left.Why)
		}
		return s.showOutcome(stack, planned, false, stack.Cookbooks)
	})
}

func apply() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{
		Use: "apply", Short: "Make a stack, its layers, cookbooks and machines match a stack file", Args: takesNothing,
		Long: "Make a stack, its layers and its cookbooks match a stack file, all at once or not at all.\n" +
			"Each host gets those changes with its next command, but a deleted app is undeployed at once. Then the file's instances are\n" +
			"launched, changed or deleted; the server carries on with that after this command ends.",
	}
	path := fileFlag(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	s.waitFlags(cmd)
	return s.offline(cmd, func(ctx context.Context, _ []string) error {
		if s.timeout > 0 && !s.wait {
			return misuse(cmd, "--timeout needs --wait")
		}
		stack, result, err := s.plan(ctx, *path)
		if err != nil {
			return err
		}
		changing := len(result.Changes) > 0
		if changing || s.wait && len(result.LayersLeft) > 0 {
			if err := s.agree(ctx, &stack.Request, result, *yes); err != nil {
				return err
			}
		}
		var watched watchList
		if err := watched.add(ctx, s, result, false); err != nil {
			return err
		}
		if changing {
			planned := result
			if result, err = s.publish(ctx, stack); err != nil {
				return err
			}
			if len(result.Changes) == 0 { // the upload itself has mended the cookbooks
				result.Changes = planned.Changes
			}
		}
		if s.wait {
			if err := watched.add(ctx, s, result, true); err != nil {
				return fmt.Errorf("the changes were accepted, but their effect could not be read: %w", err)
			}
			if err := watched.wait(ctx, s); err != nil {
				return err
			}
			if len(result.LayersLeft) > 0 {
				last, err := s.deleteLayersLeft(ctx, stack.Request)
				if err != nil {
					return err
				}
				result.Changes, changing = append(result.Changes, last.Changes...), true
			}
			result.UnderWay = nil
		}
		return s.showOutcome(stack, result, changing, cookbooks.Packed{})
	})
}

func (s *session) publish(ctx context.Context, stack *stackfile.Stack) (operator.ApplyStackResult, error) {
	if stack.Cookbooks.Archive != nil {
		if err := s.api.UploadCookbooks(ctx, stack.Cookbooks.Archive); err != nil {
			return operator.ApplyStackResult{}, fmt.Errorf("publishing the cookbooks: %w", err)
		}
	}
	return s.applyAll(ctx, stack.Request)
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
	for _, name := range planned.LayersLeft {
		s.say.Line("%s layer %s, by `muster apply --wait` or by an apply after its instances have left it", terminal.Styled{Colour: terminal.Red, Text: "- delete"}, name)
	}
	for _, run := range planned.Runs {
		s.say.Line("%s %s on %s: %s", terminal.Styled{Colour: terminal.Yellow, Text: "! run"}, runTitle(run), phrase.Count(run.Hosts, "host"), strings.Join(run.Recipes, ", "))
	}
	for _, warning := range planned.Warnings {
		s.errs.Line("%s %s", terminal.Styled{Colour: terminal.Yellow, Text: "warning:"}, warning)
	}
	for _, note := range stack.Notes {
		s.say.Line("%s", note)
	}
	if len(planned.Unread) > 0 {
		s.errs.Line("warning: EC2 did not show the machines of %s in time, so they were compared with Muster's records, which show no drift", someOf(planned.Unread))
	}
	return stack, planned, nil
}

func runTitle(run operator.PlannedRun) string {
	title := strings.ToUpper(run.Event[:1]) + run.Event[1:]
	if run.App != "" {
		title += " of " + run.App
	}
	return title
}

func (s *session) showChange(change operator.Change) {
	mark := map[string]terminal.Styled{
		operator.Create:  {Colour: terminal.Green, Text: "+ create"},
		operator.Restart: {Colour: terminal.Yellow, Text: "! stop and update"},
		operator.Replace: {Colour: terminal.Red, Text: "! replace"},
		operator.Delete:  {Colour: terminal.Red, Text: "- delete"},
	}[change.Action]
	how := ""
	if change.Kind == "instance" && change.Action == operator.Update {
		how = " in place"
	}
	s.say.Line("%s %s %s%s", cmp.Or(mark, terminal.Styled{Colour: terminal.Yellow, Text: "~ " + change.Action}), change.Kind, change.Name, how)
	for _, field := range change.Fields {
		notes := map[string]string{operator.Restart: " (needs a stop)", operator.Replace: " (needs a new machine)"}[field.Action]
		if field.Drift {
			notes += " (drift: changed outside Muster)"
		}
		if change.Action == operator.Create {
			s.say.Line("    %s: %s%s", field.Field, field.To, notes)
		} else {
			s.say.Line("    %s: %s -> %s%s", field.Field, cmp.Or(field.From, "(none)"), cmp.Or(field.To, "(none)"), notes)
		}
	}
}

func (s *session) showOutcome(stack *stackfile.Stack, result operator.ApplyStackResult, applied bool, listed cookbooks.Packed) error {
	name, changes := stack.Request.Name, phrase.Count(len(result.Changes), "change")
	machines := slices.ContainsFunc(result.Changes, func(c operator.Change) bool { return c.Kind == "instance" })
	switch {
	case s.json:
		return s.out.JSON(outcome{
			name, result.StackId, stack.Request.CookbooksSha256, applied, append([]operator.Change{}, result.Changes...),
			result.Runs, result.Warnings, result.UnderWay, listed.Files, listed.LeftOut,
		})
	case len(result.Changes) == 0 && len(result.UnderWay) > 0:
		s.out.Line("No new changes to the stack %s, but earlier ones are still under way on %s; `muster apply --wait` follows them.", name, someOf(result.UnderWay))
	case len(result.Changes) == 0:
		s.out.Line("No changes: the stack %s matches the file.", name)
	case !applied && len(result.UnderWay) > 0:
		s.out.Line("Plan: %s to the stack %s. Earlier ones are still under way on %s.", changes, name, someOf(result.UnderWay))
	case !applied:
		s.out.Line("Plan: %s to the stack %s.", changes, name)
	case machines && s.wait:
		s.out.Line("Applied %s to the stack %s.", changes, name)
	case machines:
		s.out.Line("Applied %s to the stack %s. The machines follow; `muster apply --wait` shows their progress.", changes, name)
	case slices.ContainsFunc(result.Runs, func(run operator.PlannedRun) bool { return run.App != "" }):
		s.out.Line("Applied %s to the stack %s. Undeploy has been sent; `muster deployments` shows how it goes. Hosts get the rest with their next command.", changes, name)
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
