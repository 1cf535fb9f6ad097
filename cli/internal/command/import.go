package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"muster/cli/internal/importer"
	"muster/cli/internal/phrase"
	"muster/shared/textfile"
)

// maxSavedBytes is many times what describe-instances prints for the largest stack.
const maxSavedBytes = 64 << 20

func importCommand() *cobra.Command {
	s, options := &session{}, importer.Options{}
	cmd := &cobra.Command{
		Use: "import FILE...", Short: "Make a stack file from saved output of OpsWorks' describe commands", Args: takes("file", 1, many),
		Long: "Make a stack file from saved output of `aws opsworks describe-stacks`, `describe-layers`, `describe-apps` and\n" +
			"`describe-instances`, and list what could not be carried over. It needs no server, and overwrites no file.",
		ValidArgsFunction: cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	cmd.Flags().StringVarP(&options.Stack, "stack", "s", "", "the `name` or ID of the stack, if the files have several")
	cmd.Flags().StringArrayVar(&options.Cookbooks, "cookbooks", nil, "a `source` of cookbooks in place of the stack's own; it may be repeated")
	output := cmd.Flags().StringP("output", "o", "muster.yaml", "the `file` to write")
	return s.offline(cmd, func(_ context.Context, paths []string) error {
		var saved importer.Saved
		for _, path := range paths {
			content, err := textfile.Read(path, maxSavedBytes)
			if err == nil {
				err = saved.Add(path, []byte(content))
			}
			if err != nil {
				return err
			}
		}
		content, notes, err := saved.Import(options)
		if err != nil {
			return err
		}
		// Custom JSON often holds passwords.
		file, err := os.OpenFile(*output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists; name another file with -o, or remove it", *output)
		} else if err != nil {
			return err
		}
		_, err = file.Write(content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		if s.json {
			return s.out.JSON(struct {
				File  string
				Notes []string
			}{*output, append([]string{}, notes...)})
		}
		for _, note := range notes {
			s.out.Line("- %s", note)
		}
		s.out.Line("Wrote %s, with %s. Read it, then run `muster cookbooks check` and `muster plan`.", *output, phrase.Count(len(notes), "note"))
		return nil
	})
}
