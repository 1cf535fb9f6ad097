// Package stackfile reads muster.yaml and the cookbooks and chef-repo that it names, and checks
// all that can be checked without the server.
package stackfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"muster/cli/internal/secretstore"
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
	// Faults are those of Load's error that lie in the files themselves.
	Faults []Fault
	// Unread are the secrets whose values were unavailable. Request has operator.Unread for them.
	Unread []Fault

	root    *node
	decoded *decoder
}

// Input names a stack file, and the overlays that are merged over it in order.
type Input struct {
	Path     string
	Overlays []string
	// AWS may be nil, which leaves the secrets that it holds unread.
	AWS *secretstore.Store
}

// Load reads a stack file. Its error has one line for each fault, as file:line: text.
// With an error it may return as much of the stack as it could read.
func Load(ctx context.Context, in Input) (*Stack, error) {
	d := &decoder{problems: &problems{}}
	if in.AWS != nil {
		d.readAWS = func(service secretstore.Service, id, profile string) (string, error) {
			return in.AWS.Read(ctx, service, id, profile)
		}
	}
	var roots []*node
	for n, path := range append([]string{in.Path}, in.Overlays...) {
		content, err := readFile(path, n > 0)
		if err != nil {
			return nil, err
		}
		roots = append(roots, d.parseNext(path, content))
	}
	if slices.Contains(roots, nil) {
		return nil, joined(d.located(d.list))
	}
	root := roots[0]
	if d.overlaid() && len(root.entries) == 0 {
		// An overlay would hide that the file has been lost, and applying it would delete all that the file had.
		d.add(root.line, "the stack file has no keys for an overlay to change; restore it, or name the overlay with -f")
		return nil, joined(d.located(d.list))
	}
	for _, over := range roots[1:] {
		root = d.overlay(root, over)
	}
	d.decode(root)
	for _, file := range roots {
		d.secretFiles = append(d.secretFiles, slices.DeleteFunc(d.filesNamed(file), func(path string) bool { return slices.Contains(d.publicFiles, path) })...)
	}
	stack := &Stack{Request: d.request, index: &cookbooks.Index{}, Unread: d.located(d.unread), root: root, decoded: d}
	inOtherFiles := errors.Join(d.loadCookbooks(ctx, stack), d.loadRepo(ctx, stack))
	for n, warning := range d.located(d.warnings) {
		stack.Warnings = slices.Insert(stack.Warnings, n, warning.Error())
	}
	stack.Faults, stack.Notes = d.located(d.list), d.describeTypes(stack.index)
	stack.Request.MissingBuiltIn = d.request.MissingBuiltIn
	return stack, errors.Join(joined(stack.Faults), inOtherFiles)
}

// CheckRead is the error of a command that needs the value of every secret.
func (s *Stack) CheckRead() error { return joined(s.Unread) }

func readFile(path string, isOverlay bool) (string, error) {
	text, err := textfile.Read(path, maxFileBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist) && isOverlay:
		err = fmt.Errorf("there is no overlay %s", path)
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("there is no stack file %s; name one with -f", path)
	case errors.Is(err, textfile.ErrTooBig):
		err = fmt.Errorf("%w for a stack file; move bulky data into a cookbook", err)
	}
	return text, err
}
