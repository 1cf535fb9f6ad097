package stackfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"muster/shared/cookbooks"
	"muster/shared/protocol"
)

// keyedOnWindows was encrypted with "line one\r\nline two".
const keyedOnWindows = `{"id":"win","password":{"encrypted_data":"sa7Wq587RNY+jcA7V65dOOIeEssLFz8VtIBsb2NPFQw=\n","iv":"rtJFg9KHRdy/M4mLCTpYzw==\n","version":1,"cipher":"aes-256-cbc"}}`

func repoWith(files map[string]string) map[string]string {
	all := map[string]string{
		"muster.yaml":               "stack: shop\ncookbooks: books\nchef-repo: {environment: live}\nlayers:\n  web: {setup: ['role[web]', 'recipe[shop::web]']}\n",
		"books/shop/recipes/web.rb": "", "books/shop/metadata.rb": "version '1.0.0'",
		"roles/web.json": `{"run_list": ["recipe[shop::web]"]}`, "environments/live.json": "{}",
	}
	maps.Copy(all, files)
	return all
}

func TestAFaultInAChefRepoNamesItsPlace(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"roles/web.json", "{\n\"run_list\": [],\n}", "roles/web.json:3: this is not valid JSON"},
		{"roles/web.json", `{"run_list": "shop"}`, "roles/web.json: run_list cannot hold a JSON string"},
		{"roles/web.json", `{"default_attributes": []}`, "roles/web.json: default_attributes must be an object"},
		{"roles/web.json", `{"run_list": ["recipe[a b]"]}`, `roles/web.json: "recipe[a b]" is not a recipe's name`},
		{"roles/web.json", `{"run_list": ["role[wbe]"]}`, `muster.yaml:5: in role[web]: there is no role "wbe" in the chef-repo; did you mean "web"?`},
		{"roles/web.json", `{"run_list": ["shop::wbe"]}`, `muster.yaml:5: in role[web]: the recipe "shop::wbe" is not in the cookbooks`},
		{"roles/web.json", `{"run_list": ["recipe[shop::web@2.0.0]"]}`, `asks for "shop" 2.0.0, but the cookbooks hold version 1.0.0`},
		{"roles/copy.json", `{"name": "web"}`, "roles/web.json: it names the role web, and so does roles/copy.json"},
		{"roles/db.rb", "name 'db'\nrun_lsit 'x'", "roles/db.rb:2: undefined method"},
		{"roles/db.rb", "name 'db'\nend", "roles/db.rb:2: "},
		{"environments/live.json", `{"name": "life"}`, `muster.yaml:3: there is no environment "live" in the chef-repo; did you mean "life"?`},
		{"environments/live.json", `{"name": "production"}`, "add environments/live.json, which may hold just {}"},
		{"environments/live.json", `{"cookbook_versions": {"shop": "> 1.0"}}`, `muster.yaml:3: the environment live asks for "shop" > 1.0, but the cookbooks hold version 1.0.0`},
		{"data_bags/users/ann.json", `[]`, "data_bags/users/ann.json: this must be one JSON object"},
		{"data_bags/users/ann.json", `{"id": "../ann"}`, `data_bags/users/ann.json: "../ann" is not a valid name`},
		{"data_bags/users/ann.json", `{"a": "` + strings.Repeat("<", 1<<19) + `"}`, "the limit is 2560 KiB"},
		{"books/shop/metadata.rb", "chef_version '>= 15.3'", `the cookbook "shop" needs Chef >= 15.3`},
		{"muster.yaml", "stack: shop\nchef-repo: elsewhere", "muster.yaml:2: there is no folder elsewhere"},
		{"muster.yaml", "stack: shop\nchef-repo: books", "muster.yaml:2: books has no roles/"},
		{"muster.yaml", "stack: shop\nchef-repo: {data-bag-secret: planted}", "muster.yaml:2: chef-repo.data-bag-secret must say where the key comes from"},
		{"muster.yaml", "stack: shop\nlayers: {web: {setup: ['role[web]']}}", "muster.yaml:2: there is no role \"web\", as the stack has no roles"},
	} {
		if _, err := loadFiles(t, repoWith(map[string]string{c.file: c.text})); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("with %s as %.80s: got %v, want %s", c.file, c.text, err, c.want)
		}
	}
}

func TestARoleAsPeopleSaveItIsTheCleanOne(t *testing.T) {
	var want string
	for _, text := range []string{
		`{"run_list": ["role[web]", "shop::web"], "default_attributes": {"z": "é", "a": 1}}`,
		"\ufeff{\r\n\t\"run_list\": [\"role[web]\", \"shop::web\"],\r\n\t\"override_attributes\": {}, \"default_attributes\": {\"z\": \"é\",\r\n\"a\": 1}}\r\n",
	} {
		stack, err := loadFiles(t, repoWith(map[string]string{"roles/web.json": text, "roles/web.rb": "raise", "roles/._web.json": "\x00", "roles/README.md": ""}))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := json.Marshal(stack.Request)
		if want != "" && string(got) != want || !strings.Contains(string(got), `{"z":"é","a":1}`) {
			t.Errorf("got %s, want %s", got, want)
		}
		want = string(got)
	}
}

func TestWhatAChefRepoHasInVainIsNamed(t *testing.T) {
	stack, err := loadFiles(t, repoWith(map[string]string{
		"roles/db.json": `{"run_lists": [], "_comment": "", "chef_type": "role"}`, "roles/lb.yml": "", "roles/README.md": "", "data_bags/ann.json": "{}",
		"environments/live.json": `{"cookbooks": {}}`, "roles/old.rb": "description Pathname.new('a').to_s unless File.exists?('absent')",
	}))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"roles/lb.yml is not published", "data_bags/ann.json is not published",
		`roles/db.json: the key "run_lists" has no effect, as no role has it; did you mean "run_list"?`, `live.json: the key "cookbooks" has no effect`,
	}
	if !slices.EqualFunc(stack.Warnings, want, strings.Contains) {
		t.Errorf("got %q", stack.Warnings)
	}
}

func TestTheDefaultEnvironmentsVersionsAreChecked(t *testing.T) {
	_, err := loadFiles(t, repoWith(map[string]string{
		"muster.yaml": "stack: shop\ncookbooks: books\nchef-repo: .", "environments/_default.json": `{"cookbook_versions": {"shop": "= 2.0.0"}}`,
	}))
	if !strings.Contains(fmt.Sprint(err), `muster.yaml:3: the environment _default asks for "shop"`) {
		t.Errorf("got %v", err)
	}
}

func TestAKeyKeepsTheLineEndsThatItWasMadeWith(t *testing.T) {
	stack, err := loadFiles(t, repoWith(map[string]string{
		"muster.yaml": "stack: shop\nchef-repo: {data-bag-secret: {file: key}}", "key": "line one\r\nline two\r\n", "data_bags/vault/win.json": keyedOnWindows,
	}))
	if err != nil || stack.Request.DataBagSecret != "line one\r\nline two\r\n" {
		t.Errorf("got %+v, %v", stack, err)
	}
}

func TestAPolicyBecomesRolesWithItsGroupsAttributes(t *testing.T) {
	repo := protocol.ChefRepo{Environment: "live", Environments: map[string]protocol.Environment{}}
	(&decoder{}).addPolicy(&repo, cookbooks.Policy{
		Name: "shop", RunList: []string{"recipe[a::b]"}, NamedRunLists: map[string][]string{"fast": {"recipe[c::d]"}}, Default: []byte(`{"n": 1, "live": {"n": 2}}`),
	})
	const role = `{"default_attributes":{"n":2,"live":{"n":2}},"run_list":["recipe[%s]"],"policy_name":"shop"}`
	want := fmt.Sprintf(`{"environment":"live","environments":{"live":{}},"roles":{"shop":`+role+`,"shop.fast":`+role+`}}`, "a::b", "c::d")
	if got, _ := json.Marshal(repo); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
