package command

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"muster/cli/internal/berksfile"
	"muster/shared/cookbooks"
	"muster/shared/shelf"
)

func cookbooksLock() *cobra.Command {
	s, update := &session{}, shelf.Update{}
	cmd := &cobra.Command{
		Use: "lock [BERKSFILE]", Short: "Write or refresh a Berksfile's lock",
		Long: "Choose a version of each cookbook that a Berksfile needs, and write them to Berksfile.lock.\n" +
			"Versions and commits that are already locked stay, if they still fit. It needs Ruby, and no server.",
		Example:           "  muster cookbooks lock --update nginx",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	}
	cmd.Flags().StringSliceVar(&update.Names, "update", nil, "take the newest version or commit of the `cookbook` (may be repeated)")
	cmd.Flags().BoolVar(&update.All, "update-all", false, "take the newest of every cookbook")
	return s.offline(cmd, func(ctx context.Context, args []string) error {
		if len(args) > 1 {
			return misuse(cmd, "give one Berksfile; for several cookbooks, repeat --update")
		} else if update.All && len(update.Names) > 0 {
			return misuse(cmd, "give --update or --update-all, not both")
		}
		done, err := berksfile.Lock(ctx, cmd.ErrOrStderr(), append(args, "Berksfile")[0], update)
		switch {
		case err != nil:
			return err
		case s.json:
			return s.out.JSON(done)
		case !done.Written:
			s.out.Line("%s is up to date.", done.File)
			return nil
		}
		for _, change := range done.Changes {
			s.out.Line("%s: %s -> %s", change.Cookbook, cmp.Or(change.From, "none"), cmp.Or(change.To, "none"))
		}
		s.out.Line("Wrote %s.", done.File)
		return nil
	})
}

// packSources packs the sources that a command's arguments name, and shows their warnings.
func (s *session) packSources(ctx context.Context, sources []string) (archive []byte, err error) {
	packed, err := berksfile.Pack(ctx, s.cmd.ErrOrStderr(), nil, each(sources, func(text string) cookbooks.Source { return cookbooks.Source(text) })...)
	for _, warning := range packed.Warnings {
		s.errs.Line("warning: %s", warning)
	}
	return packed.Archive, err
}
