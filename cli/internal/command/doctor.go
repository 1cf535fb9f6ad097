package command

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"muster/cli/internal/doctor"
	"muster/cli/internal/phrase"
	"muster/cli/internal/terminal"
)

func doctorCommand() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{Use: "doctor", Short: "Check the endpoint, your permissions, the queues, the stored data and each host's doorbell", Args: takesNothing}
	cmd.Flags().StringVarP(&s.stackName, "stack", "s", "", "check only the hosts of the stack of this `name` (or MUSTER_STACK)")
	s.completeFlag(cmd, "stack", s.stackNames)
	smoke := cmd.Flags().Bool("smoke", false, "also take a throwaway agent through the lifecycle, in a stack of its own")
	return s.online(cmd, func(ctx context.Context, _ []string) error {
		var findings []doctor.Finding
		problems := 0
		d := doctor.Doctor{API: s.api, Report: func(f doctor.Finding) {
			findings = append(findings, f)
			if f.Verdict == doctor.Problem {
				problems++
			}
			if !s.json {
				showFinding(s.out, f)
			}
		}}
		if d.Examine(ctx, cmp.Or(s.stackName, os.Getenv("MUSTER_STACK"))) && *smoke {
			d.Smoke(ctx)
		}
		if s.json {
			if err := s.out.JSON(findings); err != nil {
				return err
			}
		}
		if problems > 0 {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("found %s", phrase.Count(problems, "problem")))
		}
		return nil
	})
}

func showFinding(out *terminal.Printer, f doctor.Finding) {
	colour := map[doctor.Verdict]terminal.Colour{doctor.OK: terminal.Green, doctor.Warning: terminal.Yellow, doctor.Problem: terminal.Red}[f.Verdict]
	text := f.Check
	if f.Detail != "" {
		text += ": " + f.Detail
	}
	out.Line("%s %s", terminal.Styled{Colour: colour, Text: fmt.Sprintf("%-7s", f.Verdict)}, text)
	if f.Fix != "" {
		out.Line("        fix: %s", f.Fix)
	}
}
