package command

import (
	"github.com/spf13/cobra"

	"muster/docs"
)

func schema() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the stack file's JSON Schema, for editors", Args: takesNothing,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(docs.StackFileSchema)
			return err
		},
	}
}
