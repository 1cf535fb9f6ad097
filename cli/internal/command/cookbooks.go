package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/cli/internal/check"
	"muster/cli/internal/phrase"
	"muster/cli/internal/stackfile"
	"muster/cli/internal/terminal"
)

func cookbooksCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cookbooks COMMAND", Short: "Check cookbooks before any host runs them", RunE: needSubcommand}
	cmd.AddCommand(cookbooksCheck(), cookbooksLock())
	return cmd
}

func cookbooksCheck() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{
		Use: "check [SOURCE...]", Short: "List what would stop cookbooks from running, without running them",
		Long: "List missing dependencies and recipes, syntax errors, unsupported resources and patches,\nand what the dialect rules out.\n" +
			"Without a source it checks the stack file's cookbooks. It needs Ruby, and no server.",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	files := fileFlags(cmd)
	chef := cmd.Flags().String("chef", "12", "the `dialect` of the sources: 11.10, 12 or 18")
	return s.offline(cmd, func(ctx context.Context, sources []string) (err error) {
		var archive []byte
		var findings []check.Finding
		switch flags := cmd.Flags(); {
		case *chef != "11.10" && *chef != "12" && *chef != "18":
			return misuse(cmd, "--chef must be 11.10, 12 or 18")
		case len(sources) > 0 && firstGiven(cmd, "file", "overlay") != "", len(sources) == 0 && flags.Changed("chef"):
			return misuse(cmd, "give sources and --chef, or a stack file")
		case len(sources) > 0:
			archive, err = s.packSources(ctx, sources)
		default:
			archive, *chef, findings, err = cookbooksOfStack(ctx, *files)
		}
		if err != nil {
			return err
		}
		more, err := check.Archive(ctx, archive, *chef)
		if err != nil {
			return err
		}
		return s.showFindings(append(findings, more...))
	})
}

// cookbooksOfStack also returns the stack file's own faults, such as a layer's recipe that is missing.
func cookbooksOfStack(ctx context.Context, in stackfile.Input) (archive []byte, chef string, findings []check.Finding, err error) {
	stack, err := stackfile.Load(ctx, in)
	if stack == nil || stack.Cookbooks.Archive == nil {
		return nil, "", nil, errors.Join(err, fmt.Errorf("%s gave no cookbooks to check", in.Path))
	}
	for _, fault := range stack.Faults {
		findings = append(findings, check.Finding{File: fault.File, Line: fault.Line, Message: fault.Text})
	}
	return stack.Cookbooks.Archive, stack.Request.ConfigurationManager.Version, findings, nil
}

func (s *session) showFindings(findings []check.Finding) error {
	faults := 0
	for _, f := range findings {
		level := terminal.Styled{Colour: terminal.Yellow, Text: "warning"}
		if !f.Warning {
			level, faults = terminal.Styled{Colour: terminal.Red, Text: "error"}, faults+1
		}
		if !s.json {
			s.out.Line("%s:%d: %s: %s", f.File, f.Line, level, f.Message)
		}
	}
	summary := phrase.Count(faults, "error") + " and " + phrase.Count(len(findings)-faults, "warning")
	if s.json {
		_ = s.out.JSON(append([]check.Finding{}, findings...)) // the session reports a failed write
	}
	if faults > 0 {
		return errors.New("found " + summary)
	}
	s.say.Line("Found %s.", strings.ReplaceAll(" "+summary, " 0 ", " no ")[1:])
	return nil
}
