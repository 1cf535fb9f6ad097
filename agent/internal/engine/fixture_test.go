package engine

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fixture is a cookbook named t, whose recipes write only under OUT, a temporary folder.
type fixture struct {
	*testing.T
	Options
	root string
	log  bytes.Buffer
}

func newFixture(t *testing.T, recipe string) *fixture {
	t.Helper()
	ruby, err := FindRuby()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	f := &fixture{T: t, root: t.TempDir()}
	f.Options = Options{
		Dialect: 12, Ruby: ruby, RunList: []string{"t"}, Output: &f.log, CookbookPaths: []string{f.path("cookbooks")},
		DataBagPath: f.path("bags"), CachePath: f.path("cache"), BackupPath: f.path("backup"),
	}
	f.write("out/.keep", "")
	f.write("cookbooks/t/metadata.rb", "name 't'")
	f.recipe(recipe)
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) recipe(text string) {
	f.write("cookbooks/t/recipes/default.rb", strings.ReplaceAll(text, "OUT", f.path("out")))
}

func (f *fixture) write(name, text string) {
	f.Helper()
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o755); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), []byte(text), 0o644); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) run() (Result, error) {
	f.log.Reset()
	return Run(f.Context(), f.Options)
}

func (f *fixture) succeed() Result {
	f.Helper()
	result, err := f.run()
	if err != nil {
		f.Fatalf("the run failed: %v\n%s", err, &f.log)
	}
	return result
}

func (f *fixture) wantFile(name, want string) {
	f.Helper()
	if got, err := os.ReadFile(f.path(name)); err != nil || string(got) != want {
		f.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (f *fixture) wantLog(want string) {
	f.Helper()
	if !strings.Contains(f.log.String(), want) {
		f.Errorf("the log lacks %q:\n%s", want, &f.log)
	}
}
