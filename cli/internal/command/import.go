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
		Use: "import FILE...", Short: "Make a stack file from OpsWorks' saved output, or from a chef-repo",
		Long: "Make a stack file from saved output of `aws opsworks describe-stacks`, `describe-layers`, `describe-apps` and\n" +
			"`describe-instances`, and list what could not be carried over. It needs no server, and overwrites no file.\n\n" +
			"With --chef-repo, the files are nodes as knife exports them, by default those in the repository's nodes/.\n" +
			"Each distinct run list becomes a layer.",
		Args: cobra.ArbitraryArgs, ValidArgsFunction: cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
	}
	cmd.Flags().StringVarP(&options.Stack, "stack", "s", "", "the `name` or ID of the stack, if the files have several; with --chef-repo, the name to give it")
	cmd.Flags().StringArrayVar(&options.Cookbooks, "cookbooks", nil, "a `source` of cookbooks in place of the stack's own; it may be repeated")
	output := cmd.Flags().StringP("output", "o", "muster.yaml", "the `file` to write")
	var repo importer.ChefRepo
	cmd.Flags().StringVar(&repo.Folder, "chef-repo", "", "import the chef-repo in this `folder`")
	cmd.Flags().StringVar(&repo.Environment, "environment", "", "with --chef-repo, the stack's environment, by `name`; by default that of most nodes")
	return s.offline(cmd, func(ctx context.Context, paths []string) (err error) {
		var content []byte
		var notes []string
		switch {
		case repo.Folder != "":
			repo.Options, repo.Nodes, repo.Output = options, paths, *output
			content, notes, err = repo.Import(ctx)
		case repo.Environment != "":
			err = misuse(cmd, "--environment needs --chef-repo")
		default:
			if err = takes("file", 1, many)(cmd, paths); err == nil {
				content, notes, err = importSaved(paths, options)
			}
		}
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

func importSaved(paths []string, options importer.Options) (file []byte, notes []string, err error) {
	var saved importer.Saved
	for _, path := range paths {
		content, err := textfile.Read(path, maxSavedBytes)
		if err == nil {
			err = saved.Add(path, []byte(content))
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return saved.Import(options)
}
