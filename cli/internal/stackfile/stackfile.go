// Package stackfile reads muster.yaml and the cookbooks that it names, and checks
// all that can be checked without the server.
package stackfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"muster/shared/cookbooks"
	"muster/shared/operator"
)

const maxFileBytes = 1 << 20

// Stack is a valid stack file, ready to send.
type Stack struct {
	Request operator.ApplyStackRequest
	// Archive holds the cookbooks, if the file names any.
	Archive []byte
	index   *cookbooks.Index
	// Warnings name what could not be checked.
	Warnings []string
	// Notes say what the file does not: which built-in recipes its layers run.
	Notes []string
	// Faults are those of Load's error that lie in the file itself.
	Faults []Fault
}

// Load reads the file at path. Its error has one line for each fault, as file:line: text.
// With an error it may return as much of the stack as it could read.
func Load(ctx context.Context, path string) (*Stack, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	d := &decoder{problems: &problems{file: path}}
	root := parse(content, d.problems)
	if root == nil {
		return nil, d.err()
	}
	d.decode(root)
	stack := &Stack{Request: d.request, index: &cookbooks.Index{}}
	dependencies := d.loadCookbooks(ctx, stack)
	err = errors.Join(d.err(), dependencies)
	stack.Faults, stack.Notes = d.list, d.describeTypes(stack.index)
	return stack, err
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no stack file %s; name one with -f", path)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a stack file; move bulky data into a cookbook", path, maxFileBytes>>20)
	}
	return content, err
}
