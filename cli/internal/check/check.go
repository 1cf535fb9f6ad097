// Package check finds what would stop cookbooks from running, by parsing them. It runs none of their code.
package check

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/shared/cookbooks"
	"muster/shared/spelling"
)

// Finding is one fault.
type Finding struct {
	File string
	Line int
	// Warning is set where the code may never run, or may be right after all.
	Warning bool
	Message string
}

// rubyFile matches the files that the engine evaluates, and captures their kind.
var rubyFile = regexp.MustCompile(`^[^/]+/(?:(recipes|attributes|definitions|resources|providers)/[^/]+\.rb|(libraries)/.+\.rb|(templates)/.+\.erb)$`)

// Archive checks packed cookbooks for a dialect: 11.10 or 12. Findings come in order of file and line.
func Archive(ctx context.Context, archive []byte, chef string) ([]Finding, error) {
	c := &checker{own: own{map[string]bool{}, map[string]bool{}}}
	var err error
	if c.index, err = cookbooks.Read(bytes.NewReader(archive)); err != nil {
		return nil, err
	}
	if c.engine, err = vocabularyOf(chef); err != nil {
		return nil, err
	}
	files, parsed, err := parse(ctx, archive)
	if err != nil {
		return nil, err
	}
	for _, unmet := range c.index.Unmet() {
		c.findings = append(c.findings, Finding{File: unmet.File, Line: unmet.Line, Message: unmet.Message})
	}
	for n, file := range files {
		c.own.learn(file, parsed[n])
	}
	for n, file := range files {
		c.file = file
		c.check(parsed[n])
	}
	slices.SortStableFunc(c.findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return slices.Compact(c.findings), nil
}

func parse(ctx context.Context, archive []byte) (files []string, parsed []outline, err error) {
	scratch, err := os.MkdirTemp("", "muster-check-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	packed, dir := filepath.Join(scratch, "archive"), filepath.Join(scratch, "cookbooks")
	if err := os.WriteFile(packed, archive, 0o600); err != nil {
		return nil, nil, err
	}
	if err := cookbooks.Unpack(packed, "the cookbooks", dir); err != nil {
		return nil, nil, err
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && rubyFile.MatchString(path) {
			files = append(files, path)
		}
		return err
	})
	if err == nil {
		parsed, err = outlines(ctx, dir, files)
	}
	return files, parsed, err
}

type checker struct {
	index    *cookbooks.Index
	engine   vocabulary
	own      own
	file     string
	findings []Finding
}

func (c *checker) report(at call, format string, args ...any) {
	c.findings = append(c.findings, Finding{c.file, at.Line, at.Conditional, fmt.Sprintf(format, args...)})
}

func (c *checker) check(parsed outline) {
	if fault := parsed.Fault; fault != nil {
		detail, _, _ := strings.Cut(strings.TrimPrefix(fault.Text, "syntax error, "), "\n")
		c.report(call{Line: fault.Line}, "syntax error: %s", detail)
	}
	for _, patch := range parsed.Patches {
		if slices.Contains(c.engine.Native, patch.Name) {
			patch.Conditional = patch.Conditional || !patch.Block
			c.report(patch, "%s cannot be patched: Muster's provider is not written in Ruby", patch.Name)
		}
	}
	switch kind := rubyFile.FindStringSubmatch(c.file)[1]; kind {
	case "recipes", "definitions", "providers":
		c.checkRecipe(parsed.Calls)
	case "resources":
		for _, declaration := range parsed.Calls {
			if declaration.Name == "action" {
				c.checkRecipe(declaration.Inside)
			}
		}
	}
}

func (c *checker) isMethod(name string) bool {
	return c.own.methods[name] || slices.Contains(c.engine.Methods, name)
}

func (c *checker) checkRecipe(calls []call) {
	for _, call := range calls {
		switch _, builtIn := c.engine.Resources[call.Name]; {
		case call.Name == "include_recipe":
			c.checkIncludes(call)
		case c.own.resources[call.Name]: // its block is in the cookbooks' own words
		case builtIn:
			c.checkResource(call)
		case c.isMethod(call.Name) || call.Name == "define":
			c.checkRecipe(call.Inside)
		case len(call.Arguments) > 0:
			call.Conditional = call.Conditional || !call.Block // it may be a method of something that is required
			known := slices.Concat(slices.Sorted(maps.Keys(c.engine.Resources)), slices.Sorted(maps.Keys(c.own.resources)))
			c.report(call, "%s is not a resource that Muster supports, nor a definition or method of these cookbooks%s", call.Name, spelling.Hint(call.Name, known))
		}
	}
}

func (c *checker) checkIncludes(include call) {
	book, _, _ := strings.Cut(c.file, "/")
	for _, name := range slices.Concat(include.Arguments...) {
		if strings.HasPrefix(name, "::") {
			name = book + name
		}
		if err := c.index.CheckRecipe(name); err != nil {
			c.report(include, "%v", err)
		}
	}
}

func (c *checker) checkResource(declaration call) {
	resource := c.engine.Resources[declaration.Name]
	for _, line := range declaration.Inside {
		switch {
		case line.Name == "action":
			for _, action := range line.words() {
				if !slices.Contains(resource.Actions, action) {
					c.report(line, "%s has no action %s; it has %s", declaration.Name, action, strings.Join(resource.Actions, ", "))
				}
			}
		case !slices.Contains(resource.Properties, line.Name) && !c.isMethod(line.Name):
			c.report(line, "%s is not a property of %s that Muster supports%s", line.Name, declaration.Name, spelling.Hint(line.Name, resource.Properties))
		}
	}
}
