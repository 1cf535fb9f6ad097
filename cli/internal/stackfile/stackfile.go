// Package stackfile reads muster.yaml and the cookbooks that it names, and checks
// all that can be checked without the server.
package stackfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"muster/shared/client"
	"muster/shared/cookbooks"
	"muster/shared/operator"
)

const maxFileBytes = 1 << 20

// Stack is a valid stack file, ready to send.
type Stack struct {
	Request operator.ApplyStackRequest
	// Archive holds the cookbooks, if the file names any.
	Archive []byte
	// Warnings name what could not be checked.
	Warnings []string
}

// Load reads the file at path. Its error has one line for each fault, as file:line: text.
func Load(path string) (*Stack, error) {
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
	stack := &Stack{Request: d.request}
	dependencies := d.loadCookbooks(stack)
	if err := errors.Join(d.err(), dependencies); err != nil {
		return nil, err
	}
	return stack, nil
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
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a stack file", path, maxFileBytes>>20)
	}
	return content, err
}

// loadCookbooks returns the faults that lie in the cookbooks' own files.
func (d *decoder) loadCookbooks(stack *Stack) error {
	if d.cookbooks == nil {
		for _, recipe := range d.recipes {
			d.add(recipe.line, "the recipe %q needs cookbooks; add a line such as `cookbooks: ./cookbooks`", recipe.text)
		}
		return nil
	}
	folder := d.cookbooksFolder()
	if folder == "" {
		return nil
	}
	archive, err := cookbooks.Pack(folder)
	var index *cookbooks.Index
	if err == nil {
		index, err = cookbooks.Read(bytes.NewReader(archive))
	}
	if err != nil {
		d.add(d.cookbooks.line, "%v", err)
		return nil
	}
	stack.Archive, stack.Request.CookbooksSha256 = archive, client.Digest(archive)
	for _, recipe := range d.recipes {
		if err := index.CheckRecipe(recipe.text); err != nil {
			d.add(recipe.line, "%v", err)
		}
	}
	for _, place := range index.Unchecked() {
		stack.Warnings = append(stack.Warnings, place+": this dependency is computed or conditional, so it is not checked before a run")
	}
	return index.CheckDependencies()
}

var remoteSource = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*://|[\w.-]+@[\w.-]+:)`)

// cookbooksFolder returns "" after it has reported why there is none.
func (d *decoder) cookbooksFolder() string {
	line, folder := d.cookbooks.line, d.text(*d.cookbooks)
	if folder == "" {
		return ""
	}
	if remoteSource.MatchString(folder) {
		// The URL is not repeated, since it may hold a password.
		d.add(line, "cookbooks from a git or other URL are not supported for now; fetch them, and name their folder")
		return ""
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(filepath.Dir(d.file), folder)
	}
	switch info, err := os.Stat(folder); {
	case errors.Is(err, fs.ErrNotExist):
		d.add(line, "the cookbooks' folder %s does not exist; its path is relative to the stack file", folder)
	case err != nil:
		d.add(line, "%v", err)
	case !info.IsDir():
		d.add(line, "%s is a file, and cookbooks from an archive are not supported for now; unpack it, and name the folder", folder)
	default:
		return folder
	}
	return ""
}
