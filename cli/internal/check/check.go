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

// rubyFile matches the files that the engine evaluates.
var rubyFile = regexp.MustCompile(`^[^/]+/(?:(?:recipes|attributes|definitions|providers)/[^/]+\.rb|(?:libraries|resources)/.+\.rb|(?:recipe|attributes)\.rb|templates/.+\.erb)$`)

// Archive checks packed cookbooks for a dialect: 11.10, 12 or 18. Findings come in order of file and line.
func Archive(ctx context.Context, archive []byte, chef string) ([]Finding, error) {
	c := &checker{chef: chef, own: own{map[string]bool{}, map[string]bool{}}}
	var err error
	if c.index, err = cookbooks.Read(bytes.NewReader(archive)); err != nil {
		return nil, err
	}
	if c.dialects, err = readVocabularies(); err != nil {
		return nil, err
	}
	c.engine = c.dialects[chef]
	files, parsed, err := parse(ctx, archive)
	if err != nil {
		return nil, err
	}
	for _, unmet := range c.index.Unmet() {
		c.findings = append(c.findings, Finding{File: unmet.File, Line: unmet.Line, Message: unmet.Message})
	}
	for _, excluded := range c.index.Excluding(chef) {
		c.findings = append(c.findings, Finding{File: excluded.File, Line: excluded.Line, Message: excluded.Message})
	}
	for n, file := range files {
		c.engine.excuseForeign(parsed[n].Calls)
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
	chef     string
	dialects map[string]vocabulary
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
	for _, use := range parsed.NodeCalls {
		c.checkNodeCall(use)
	}
	switch kind := strings.Split(c.file, "/")[1]; kind {
	case "recipe.rb", "recipes", "definitions", "providers":
		c.checkRecipe(parsed.Calls)
	case "resources":
		for _, declaration := range parsed.Calls {
			if declaration.Name == "action" {
				c.checkRecipe(declaration.Inside)
			}
		}
	}
}

func (c *checker) checkNodeCall(use call) {
	switch name := strings.TrimSuffix(use.Name, "="); {
	case c.engine.Node == nil || slices.Contains(c.engine.Node, name) || c.own.methods[name]:
	case name == "set" || name == "set_unless":
		c.report(use, "Chef %s has no node.%s; use node.%s", c.chef, name, strings.Replace(name, "set", "normal", 1))
	default:
		c.report(use, "the node has no method %s in Chef %s; for an attribute, write node['%[1]s']", name, c.chef)
	}
}

// elsewhere ends a message with the nearest dialect that has what this one lacks, or else with the fallback.
func (c *checker) elsewhere(has func(vocabulary) bool, fallback string) string {
	for _, chef := range []string{"12", "18"} {
		if has(c.dialects[chef]) {
			return fmt.Sprintf("; Chef %s has it, but %s does not", chef, c.chef)
		}
	}
	return fallback
}

func (c *checker) isMethod(name string) bool {
	return c.own.methods[name] || slices.Contains(c.engine.Methods, name)
}

// byType are the methods whose first argument is a type of resource, and whose block is that resource's.
var byType = []string{"declare_resource", "build_resource", "edit_resource", "edit_resource!", "find_resource"}

func (c *checker) checkRecipe(calls []call) {
	for _, call := range calls {
		if slices.Contains(byType, call.Name) {
			if len(call.words()) != 1 { // a computed type
				continue
			}
			call.Name = call.words()[0]
		}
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
			hint := c.elsewhere(func(v vocabulary) bool { return v.Resources[call.Name].Actions != nil }, spelling.Hint(call.Name, known))
			c.report(call, "%s is not a resource that Muster supports, nor a definition or method of these cookbooks%s", call.Name, hint)
		}
	}
}

func (c *checker) checkIncludes(include call) {
	book, _, _ := strings.Cut(c.file, "/")
	for _, name := range slices.Concat(include.Arguments...) {
		if strings.HasPrefix(name, "::") {
			name = book + name
		}
		if err := c.index.CheckRecipeIn(c.chef, name); err != nil {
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
			has := func(v vocabulary) bool { return slices.Contains(v.Resources[declaration.Name].Properties, line.Name) }
			hint := c.elsewhere(has, spelling.Hint(line.Name, resource.Properties))
			c.report(line, "%s is not a property of %s that Muster supports%s", line.Name, declaration.Name, hint)
		}
	}
}
