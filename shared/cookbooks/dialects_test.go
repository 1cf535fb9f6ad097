package cookbooks

import (
	"bytes"
	"strings"
	"testing"
)

func indexOfFolder(t *testing.T, dir string) *Index {
	t.Helper()
	archive, err := Pack(t.Context(), Source(dir))
	if err != nil {
		t.Fatal(err)
	}
	index, err := Read(bytes.NewReader(archive))
	if err != nil {
		t.Fatal(err)
	}
	return index
}

func TestChefVersionExcludesDialects(t *testing.T) {
	for text, want := range map[string]string{
		"chef_version '>= 15.3'":                                    "11.10 12",
		"chef_version '>= 12.5' if respond_to?(:chef_version)":      "11.10",
		"if respond_to? :chef_version\n chef_version('~> 12')\nend": "11.10 18",
		"chef_version '>= 12', '< 14'\nchef_version '~> 18.2'":      "11.10",
		"chef_version '!= 12.22.6'":                                 "12",
		"chef_version '>= 19' if ENV['NEW']":                        "",
		"chef_version '>= 19'\nchef_version wanted":                 "",
		`{"chef_versions": [[">= 12.7", "< 13"]]}`:                  "11.10 18",
		`{"chef_versions": []}`:                                     "",
	} {
		file := "metadata.rb"
		if text[0] == '{' {
			file = "metadata.json"
		}
		meta, err := parseMetadata(file, []byte(text))
		index := Index{Cookbooks: map[string]*Cookbook{"shop": {ChefVersions: meta.chefVersions}}}
		var excluded []string
		for _, dialect := range []string{"11.10", "12", "18"} {
			if len(index.Excluding(dialect)) > 0 {
				excluded = append(excluded, dialect)
			}
		}
		if got := strings.Join(excluded, " "); got != want || err != nil {
			t.Errorf("%s excludes %q, not %q: %v", text, got, want, err)
		}
	}
}

func TestTheIndexKnowsTheFormsOfNewerChef(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, `mkdir recipes ohai; touch recipe.rb recipes/a.yml recipes/b.yaml recipes/b.rb ohai/disks.rb
		printf 'name "shop"\nchef_version ">= 16"\n' > metadata.rb`)
	index := indexOfFolder(t, dir)
	if got := strings.Join(index.Cookbooks["shop"].Recipes, " "); got != "a b default" || index.Files != 6 {
		t.Errorf("the recipes are %s, among %d files", got, index.Files)
	}
	for recipe, in12 := range map[string]bool{"shop": false, "shop::a": false, "shop::b": true} {
		if err := index.CheckRecipeIn("12", recipe); (err == nil) != in12 || index.CheckRecipeIn("18", recipe) != nil {
			t.Errorf("%s in 12: %v", recipe, err)
		}
	}
	want := Exclusion{"shop", "shop/metadata.rb", 2, ">= 16",
		"the cookbook \"shop\" needs Chef >= 16, but the dialect 12 is Chef 12.22.6; set `chef: 18`, or use another version of the cookbook"}
	if got := index.Excluding("12"); len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}
