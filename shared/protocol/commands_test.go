package protocol

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryCommandTypeHasOneRow(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []CommandType
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok {
				if name, ok := spec.Type.(*ast.Ident); ok && name.Name == "CommandType" {
					for _, value := range spec.Values {
						if text, ok := value.(*ast.BasicLit); ok {
							declared = append(declared, CommandType(strings.Trim(text.Value, `"`)))
						}
					}
				}
			}
		}
	}
	slices.Sort(declared)
	if rows := slices.Sorted(slices.Values(CommandTypes())); !slices.Equal(declared, rows) {
		t.Errorf("the constants are %v, but commandSpecs has rows for %v", declared, rows)
	}
}

func TestRowsAreComplete(t *testing.T) {
	events := []CommandType{Setup, Configure, Deploy, Undeploy, Shutdown}
	for _, spec := range commandSpecs {
		if spec.Title == "" {
			t.Errorf("%s has no title", spec.Type)
		}
		if spec.Reissue == ReissueIfAwaited && !spec.Awaited {
			t.Errorf("%s is reissued if it is awaited, which it never is", spec.Type)
		}
		for _, event := range spec.Events {
			if !slices.Contains(events, event) {
				t.Errorf("%s runs the recipes of %s, which is no lifecycle event", spec.Type, event)
			}
		}
		for _, name := range slices.Concat(spec.CoreSteps, stepsOfEveryRun) {
			if !slices.ContainsFunc(CoreSteps(), func(step CoreStep) bool { return step.Name == name }) {
				t.Errorf("%s runs %q, which is no step of core setup", spec.Type, name)
			}
		}
	}
}
