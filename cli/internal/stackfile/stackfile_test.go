package stackfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/shared/operator"
	"muster/shared/protocol"
)

// load reads a stack file that lies beside a cookbook shop with the recipe web.
func load(t *testing.T, text string) (*Stack, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"muster.yaml": text, "books/shop/recipes/web.rb": "", "books.tgz": ""} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Load(t.Context(), Input{Path: "muster.yaml"})
}

const plain = `stack: shop
chef: 11.10
cookbooks: books
json: {z: 1.10, a: [true, null, "8080", no]}
settings: {heartbeat: 90s}
core: {motd: false}
layers:
  web: {setup: [shop::web], packages: [git], shutdown-timeout: 5m}
  db:
`

func TestEverySpellingGivesTheSameStack(t *testing.T) {
	want := operator.ApplyStackRequest{
		Name: "shop", CustomJson: `{"z":1.10,"a":[true,null,"8080","no"]}`,
		ConfigurationManager: &operator.ConfigurationManager{Name: "Chef", Version: "11.10"},
		Settings:             operator.Settings{HeartbeatSeconds: 90, Core: map[string]bool{"motd": false}},
		Layers: []operator.LayerSpec{{
			Shortname: "web", CustomRecipes: &operator.Recipes{Setup: []string{"shop::web"}}, Packages: []string{"git"},
			LifecycleEventConfiguration: &operator.LifecycleEventConfiguration{Shutdown: operator.ShutdownEventConfiguration{ExecutionTimeout: 300}},
		}, {Shortname: "db", CustomRecipes: &operator.Recipes{}}},
	}
	for name, text := range map[string]string{
		"plain":    plain,
		"Windows":  "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16":   "\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00",
		"comments": "# top\n---\n" + strings.ReplaceAll(plain, "\n", " # why\n\n") + "...\n",
		"quoted":   strings.NewReplacer("11.10", `"11.10"`, "90s", `"90"`, "5m", "'300'", "false", `"false"`).Replace(plain),
		"anchors": `stack: &name shop
chef: !!str 11.10
cookbooks: ./books/
json: '{"z": 1.10, "a": [true, null, "8080", "no"]}'
settings:
  heartbeat: 1m30s
  <<: {heartbeat: 1}
core: &core
  motd: off
layers:
  web:
    <<: [&first {packages: git}, {packages: [vim], shutdown-timeout: 300}, *first]
    setup:
    - shop::web
  db: {}
`,
		"JSON": "{\n\t" + `"stack":"shop","chef":11.10,"cookbooks":".\/books","json":{"z":1.10,"a":[true,null,"8080","no"]},
			"settings":{"heartbeat":90},"core":{"motd":false},
			"layers":{"web":{"setup":["shop::web"],"packages":["git"],"shutdown-timeout":300},"db":null}}`,
	} {
		stack, err := load(t, text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if !protocol.IsSHA256(stack.Request.CookbooksSha256) {
			t.Errorf("%s: no cookbooks", name)
		}
		stack.Request.CookbooksSha256 = ""
		if diff := cmp.Diff(want, stack.Request); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestCustomJSONValues(t *testing.T) {
	for value, want := range map[string]string{
		"12345678901234567890123": "12345678901234567890123", "+.5": "0.5", "-1e3": "-1e3", "0x1F": "31", "0": "0", "~": "null",
		"True": "true", "'true'": `"true"`, "1.2.3": `"1.2.3"`, "2024-01-02": `"2024-01-02"`, "1_000": `"1_000"`, "12:30": `"12:30"`,
		"'0644'": `"0644"`, "!!str 7": `"7"`, `""`: `""`, "a<b": `"a<b"`, "|\n    x\n    \ty": `"x\n\ty\n"`, "{80: a}": `{"80":"a"}`, "[]": "[]",
		"{a: [b:c, d::e]}": `{"a":["b:c","d::e"]}`,
	} {
		stack, err := load(t, "stack: s\njson:\n  v: "+value+"\n")
		if err != nil || stack.Request.CustomJson != `{"v":`+want+"}" {
			t.Errorf("%s gives %+v, %v; want %s", value, stack, err, want)
		}
	}
}

func TestCoreOpsWorksSwitchesEveryStepOn(t *testing.T) {
	stack, err := load(t, "stack: s\ncore: opsworks")
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range protocol.CoreSteps() {
		if !stack.Request.Settings.Core[step.Name] {
			t.Errorf("%s is off", step.Name)
		}
	}
}

func TestAllFaultsComeAtOnceWithTheirLines(t *testing.T) {
	_, err := load(t, `stack: shop
chef: 11.1
cookbooks: books
layers:
  web:
    setup:
      - shop::web
      - shop::wbe
    confgure: []
    setup: []
settings: {heartbeat: 0, configure-by: post}
json: {mode: 0644}
instances: {web1: {}}
`)
	lines := strings.Split(fmt.Sprint(err), "\n")
	wants := []string{
		"2: chef must be 18, 12 or 11.10", `8: the recipe "shop::wbe" is not in the cookbooks; did you mean "shop::web"?`,
		`9: unknown key "confgure" in the layer web; did you mean "configure"?`, `10: the key "setup" is given twice, first on line 6`,
		"11: heartbeat must be a time", "11: configure-by must be doorbell or heartbeat", "12: 0644 could be octal", "13: the instance web1 has no layer",
	}
	if len(lines) != len(wants) {
		t.Fatal(err)
	}
	for i, want := range wants {
		if !strings.HasPrefix(lines[i], "muster.yaml:"+want) {
			t.Errorf("got %s, want %s", lines[i], want)
		}
	}
}

func TestRefusals(t *testing.T) {
	laughs := "stack: s\njson:\n  a0: &a0 [x, x]\n"
	for i := range 80 {
		laughs += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"":                                     ":1: the stack has no name",
		"# only this\n":                        ":1: the stack has no name",
		"stack:\u00a0s\nchef: 12":              ":1: this line has a no-break space",
		"- a":                                  ":1: the stack file must be a mapping",
		"stack: s\nlayers:\n\tweb: {}":         ":3: this line is indented with a tab",
		"stack: s\nlayers:\n  a:\n  \tname: b": ":4: this line is indented with a tab",
		"stack: s\nlayers: [a":                 ":2: this is not valid YAML",
		"stack: s\n---\nstack: t":              ":3: a second document",
		"stack: s\njson: &a {b: *a}":           ":2: the alias *a is inside",
		"stack: s\njson: {a: !Ref b}":          ":2: the tag !Ref is not supported",
		"stack: s\nlayers: {web 1: {}}":        ":2: \"web 1\" cannot be a layer's short name",
		"stack: s\nlayers: {a: {setup: b}}":    ":2: the recipe \"b\" needs cookbooks",
		"stack: s\ncookbooks: books.tgz":       ":2: books.tgz is not a zip or tar archive",
		"stack: s\ncookbooks: {git: a}":        ":2: cookbooks must be text",
		"stack: s\ncookbooks: nowhere":         ":2: there is no folder or archive nowhere",
		"stack: s\n# caf\xe9":                  ":2: this line is not UTF-8",
		"{\"stack\": \"s\",\n\"stack\": 1}":    ":2: the key \"stack\" is given twice",
		laughs:                                 "expand to over the limit",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", text, err, want)
		}
	}
}

func TestTheExampleIsValid(t *testing.T) {
	stack, err := Load(t.Context(), Input{Path: "../../../examples/muster.yaml"})
	if err != nil || len(stack.Request.Layers) != 2 || len(stack.Warnings) > 0 {
		t.Fatalf("got %+v, %v", stack, err)
	}
}
