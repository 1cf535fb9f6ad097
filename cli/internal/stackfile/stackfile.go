// Package stackfile reads muster.yaml and the cookbooks that it names, and checks
// all that can be checked without the server.
package stackfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"muster/shared/cookbooks"
	"muster/shared/operator"
	"muster/shared/textfile"
)

const maxFileBytes = 1 << 20

// Stack is a valid stack file, ready to send.
type Stack struct {
	Request operator.ApplyStackRequest
	// Cookbooks has no Archive if the file names none.
	Cookbooks cookbooks.Packed
	index     *cookbooks.Index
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
	stack.Request.MissingBuiltIn = d.request.MissingBuiltIn
	return stack, err
}

func readFile(path string) (string, error) {
	text, err := textfile.Read(path, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("there is no stack file %s; name one with -f", path)
	case errors.Is(err, textfile.ErrTooBig):
		err = fmt.Errorf("%w for a stack file; move bulky data into a cookbook", err)
	}
	return text, err
}
