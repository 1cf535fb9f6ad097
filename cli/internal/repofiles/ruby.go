package repofiles

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
)

//go:embed evaluate.rb
var evaluator string

// evaluate replaces the text of each file, which is Ruby, with the JSON that it stands for, or notes its fault.
func evaluate(ctx context.Context, files []*file) error {
	if len(files) == 0 {
		return nil
	}
	ruby, err := exec.LookPath(cmp.Or(os.Getenv("MUSTER_RUBY"), "ruby"))
	if err != nil {
		return fmt.Errorf("%s is Ruby, and there is none here; install the package ruby, or set MUSTER_RUBY", files[0].Path)
	}
	output, err := os.CreateTemp("", "muster-roles")
	if err != nil {
		return err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	input, _ := json.Marshal(files) // strings cannot fail
	cmd := exec.CommandContext(ctx, ruby, "-W0", "-Eutf-8", "-e", evaluator, output.Name())
	cmd.Stdin = bytes.NewReader(input)
	printed, runErr := cmd.CombinedOutput()
	var answers []struct {
		JSON, Fault string
		Line        int
	}
	if err := cmp.Or(runErr, json.NewDecoder(output).Decode(&answers)); err != nil {
		return fmt.Errorf("evaluating the roles and environments with Ruby: %w: %.500s", err, printed)
	}
	for n, answer := range answers {
		if files[n].Text = answer.JSON; answer.JSON == "" {
			files[n].fault = fmt.Errorf("%s:%d: %.300s", files[n].Path, max(1, answer.Line), answer.Fault)
		}
	}
	return nil
}
