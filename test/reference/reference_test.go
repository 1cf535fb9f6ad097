// Package reference makes docs/resources.md, and the vocabulary of `muster cookbooks check`, from the engine's
// own declarations, and the table of operations in docs/api.md from shared/operator. Its tests fail when these are
// stale, and `make reference` writes them anew.
package reference

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the files")

type resource struct {
	Actions, Default, Properties []string
	Docs                         map[string]string
	Parent                       string
}

type declarations struct {
	Resources                      map[string]resource
	Methods, Node, Native, Foreign []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func declared(t *testing.T, agent, dialect string) (d declarations) {
	dir := t.TempDir()
	books, err := filepath.Abs("testdata")
	must(t, err)
	must(t, os.WriteFile(dir+"/solo.rb", fmt.Appendf(nil, "cookbook_path %q\nfile_cache_path %q\n", books, dir), 0o644))
	must(t, os.WriteFile(dir+"/node.json", fmt.Appendf(nil, `{"run_list": ["reference"], "to": %q}`, dir+"/out"), 0o644))
	cmd := exec.Command(agent, "solo", "-c", dir+"/solo.rb", "-j", dir+"/node.json")
	cmd.Env = append(os.Environ(), "CHEF_DIALECT="+dialect)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	data, err := os.ReadFile(dir + "/out")
	must(t, err)
	must(t, json.Unmarshal(data, &d))
	return d
}

func onRuby2(t *testing.T) bool {
	ruby := os.Getenv("MUSTER_RUBY")
	if ruby == "" {
		ruby = "ruby"
	}
	version, err := exec.Command(ruby, "-e", "print RUBY_VERSION").Output()
	must(t, err)
	return strings.HasPrefix(string(version), "2.")
}

func TestTheGeneratedFilesAreCurrent(t *testing.T) {
	agent := filepath.Join(t.TempDir(), "muster-agent")
	if out, err := exec.Command("go", "build", "-o", agent, "muster/agent/cmd/muster-agent").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, input := range []string{"../../agent", "testdata"} { // so that go test notices a change there
		must(t, filepath.Walk(input, func(_ string, _ fs.FileInfo, err error) error { return err }))
	}
	all := dialects{declared(t, agent, "11"), declared(t, agent, "12")}
	if onRuby2(t) && !*update { // which runs only those two, so their vocabulary is all that can be compared
		got, err := os.ReadFile("../../cli/internal/check/vocabulary.json")
		if must(t, err); !strings.HasPrefix(string(got), "{\n"+vocabulary("11.10", all[0])+",\n"+vocabulary("12", all[1])+",\n") {
			t.Error("Ruby 2 gives the dialects 11.10 and 12 another vocabulary")
		}
		return
	}
	all[2] = declared(t, agent, "18")
	for path, want := range map[string]string{
		"../../docs/resources.md":                  all.table(),
		"../../cli/internal/check/vocabulary.json": "{\n" + vocabulary("11.10", all[0]) + ",\n" + vocabulary("12", all[1]) + ",\n" + vocabulary("18", all[2]) + "\n}\n",
	} {
		if *update {
			must(t, os.WriteFile(path, []byte(want), 0o644))
		}
		got, err := os.ReadFile(path)
		if diff := cmp.Diff(string(got), want); err != nil || diff != "" {
			t.Errorf("%s is stale (%v); run `make reference`:\n%s", path, err, diff)
		}
	}
}

// vocabulary has a line for each resource, so that a change shows as one.
func vocabulary(chef string, d declarations) string {
	text := func(value any) string {
		data, _ := json.Marshal(value) // these are strings
		return string(data)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(d.Resources)) {
		r := d.Resources[name]
		lines = append(lines, fmt.Sprintf(`  %q: {"Actions": %s, "Properties": %s}`, name, text(r.Actions), text(r.Properties)))
	}
	return fmt.Sprintf("%q: {\"Resources\": {\n%s},\n  \"Methods\": %s,\n  \"Node\": %s,\n  \"Native\": %s,\n  \"Foreign\": %s}",
		chef, strings.Join(lines, ",\n"), text(d.Methods), text(d.Node), text(d.Native), text(d.Foreign))
}

// dialects are 11.10, 12 and 18.
type dialects [3]declarations

// mark says which dialects have a part of a resource, unless they are all those that have the resource.
func (all dialects) mark(name string, has func(declarations, resource) bool) string {
	var with []string
	whole := true
	for n, d := range all {
		if r, ok := d.Resources[name]; ok && has(d, r) {
			with = append(with, []string{"11", "12", "18"}[n])
		} else if ok {
			whole = false
		}
	}
	if whole {
		return ""
	}
	return "<sup>" + strings.Join(with, ", ") + "</sup>"
}

// merged has all that any dialect has. Where they differ otherwise, it follows the newest.
func (all dialects) merged() map[string]resource {
	merged := map[string]resource{}
	for _, d := range all {
		for name, r := range d.Resources {
			docs := map[string]string{}
			maps.Copy(docs, merged[name].Docs)
			maps.Copy(docs, r.Docs)
			r.Docs, r.Actions = docs, slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Actions, merged[name].Actions))))
			merged[name] = r
		}
	}
	return merged
}

func (all dialects) table() string {
	var page strings.Builder
	page.WriteString(`# Resources

` + "`make reference`" + ` writes this table from the engine. [Cookbooks](cookbooks.md) has what all resources share, and
[Departures from Chef](departures.md) where they differ from Chef's. The default action is in bold. Raised numbers name the
dialects that have an action or a property, where the others do not.

| Resource | Dialects | Actions | Properties |
|---|---|---|---|
`)
	resources := all.merged()
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		r := resources[name]
		var in, actions, properties []string
		for n, d := range all {
			if _, ok := d.Resources[name]; ok {
				in = append(in, []string{"11.10", "12", "18"}[n])
			}
		}
		for _, action := range slices.DeleteFunc(slices.Clone(r.Actions), func(a string) bool { return a == "nothing" }) {
			if slices.Contains(r.Default, action) {
				actions = slices.Insert(actions, 0, "**"+action+"**")
			} else {
				actions = append(actions, action+all.mark(name, func(_ declarations, r resource) bool { return slices.Contains(r.Actions, action) }))
			}
		}
		if r.Parent != "" {
			properties = append(properties, "those of `"+r.Parent+"`")
		}
		for _, property := range slices.Sorted(maps.Keys(r.Docs)) {
			if _, inherited := resources[r.Parent].Docs[property]; !inherited {
				mark := all.mark(name, func(d declarations, r resource) bool {
					_, has := r.Docs[property]
					return has || slices.Contains(d.Methods, property) // every resource has it in that dialect
				})
				properties = append(properties, strings.TrimSuffix(property+mark+" ("+strings.ReplaceAll(r.Docs[property], "|", `\|`)+")", " ()"))
			}
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", name, strings.Join(in, ", "), strings.Join(actions, ", "), strings.Join(properties, ", "))
	}
	return page.String()
}
