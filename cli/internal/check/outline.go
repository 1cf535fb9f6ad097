package check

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

//go:embed outline.rb
var outliner string

// outline is what Ruby's parser shows of one file.
type outline struct {
	// Fault is the first syntax error. A file that has one has nothing else.
	Fault *struct {
		Line int
		Text string
	}
	Calls []call
	// NodeCalls are the methods called on the node, but for those of any hash.
	NodeCalls []call
	// Defs are the names of the methods that the file defines.
	Defs []string
	// Patches name the classes that it gives methods to. Block is set where that replaces an action or mixes in a module.
	Patches []call
}

// call is a call without a receiver.
type call struct {
	Name string
	Line int
	// Arguments has the literal words of each argument; one that is computed has none.
	Arguments   [][]string
	Block       bool
	Conditional bool
	Inside      []call
}

// words are those of the first argument.
func (c call) words() []string {
	if len(c.Arguments) == 0 {
		return nil
	}
	return c.Arguments[0]
}

func outlines(ctx context.Context, dir string, files []string) ([]outline, error) {
	ruby, err := exec.LookPath(cmp.Or(os.Getenv("MUSTER_RUBY"), "ruby"))
	if err != nil {
		return nil, fmt.Errorf("checking cookbooks needs Ruby's parser; install the package ruby, or set MUSTER_RUBY: %w", err)
	}
	var input, complaint bytes.Buffer
	for _, file := range files {
		_ = json.NewEncoder(&input).Encode(dir + "/" + file) // it is a string
	}
	cmd := exec.CommandContext(ctx, ruby, "-W0", "-Eutf-8", "-e", outliner)
	cmd.Stdin, cmd.Stderr = &input, &complaint
	output, runErr := cmd.Output()
	all := make([]outline, len(files))
	decoder := json.NewDecoder(bytes.NewReader(output))
	for n := range all {
		if err := decoder.Decode(&all[n]); err != nil {
			return nil, fmt.Errorf("parsing %s with Ruby: %w: %.500s", files[n], cmp.Or(runErr, err), &complaint)
		}
	}
	return all, nil
}
