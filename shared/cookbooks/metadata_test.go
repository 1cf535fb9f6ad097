package cookbooks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Each dependency is written as line:name[constraints]; one that cannot be known has no name.
var metadataForms = map[string]string{
	"depends 'a'\ndepends \"b\", '~> 1.2' # depends 'c'":             "1:a[] 2:b[~> 1.2]",
	"\ufeffdepends(:a)\r\ndepends 'b',\r\n  '= 1.0'\r\n":             "1:a[] 2:b[= 1.0]",
	"%w(a b).each { |c| depends c }":                                 "1:a[] 1:b[]",
	"%w{\n a\n b\n}.each do |c|\n  depends \"#{c}\"\nend":            "5:a[] 5:b[]",
	"all = ['a', 'b'].freeze\nall.each { |c| depends c }":            "2:a[] 2:b[]",
	"{'a' => '> 1.0'}.each do |c, v| depends c, v end":               "1:a[> 1.0]",
	"%w(x y).each { |os| supports os }\ndepends 'a'":                 "2:a[]",
	"=begin\ndepends 'x'\n=end\ndepends 'a'\n__END__\ndepends 'y'":   "4:a[]",
	"description <<-E\nit's\ndepends 'x'\n E\ndepends 'a'":           "5:a[]",
	"description 'it\ndepends on'\ndepends 'a'":                      "3:a[]",
	"chef_version '> 12' if respond_to?(:chef_version)\ndepends 'a'": "2:a[]",
	"depends 'x' if old\nif new\n depends 'y'\nend\ndepends 'a'":     "1:[] 3:[] 5:a[]",
	"Dir['*'].each { |c| depends c }\ndepends 'a' + b":               "1:[] 2:[]",
}

func TestMetadataForms(t *testing.T) {
	for source, want := range metadataForms {
		meta, err := parseMetadata("metadata.rb", []byte(source))
		must(t, err)
		var got []string
		for _, dep := range meta.depends {
			got = append(got, fmt.Sprintf("%d:%s%v", dep.Line, dep.Name, dep.Constraints))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %v, want %s", source, got, want)
		}
	}
}

func FuzzMetadataPointsIntoItsFile(f *testing.F) {
	for source := range metadataForms {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		meta, _ := parseMetadata("metadata.rb", []byte(source))
		for _, dep := range meta.depends {
			if dep.Line < 1 || dep.Line > 1+strings.Count(source, "\n") {
				t.Errorf("there is no line %d", dep.Line)
			}
		}
	})
}

func TestVersionConstraints(t *testing.T) {
	for constraint, want := range map[string]bool{
		"1.10.2": true, "= 1.10": false, "> 1.9": true, "< 1.10.2": false, "<= 1.10.2": true, ">= 2.0": false,
		"~> 1.2": true, "~> 1.2.0": false, "~> 1.10.1": true, "~> 1.10.3": false, "~> 0.9": false,
	} {
		if got, err := satisfies("1.10.2", constraint); got != want || err != nil {
			t.Errorf("1.10.2 %s is %v, %v; want %v", constraint, got, err, want)
		}
	}
}

func TestAllDependencyProblemsComeAtOnce(t *testing.T) {
	x := index(t, map[string]string{
		"nginx/metadata.rb":  "version '2.0.0'",
		"free/metadata.rb":   "version IO.read('VERSION')\ndepends 'x' if y",
		"shop/metadata.rb":   "depends 'ngnix'\ndepends 'nginx', '~> 1.0'\ndepends 'free', '> 9.0'",
		"blog/metadata.json": "{\"dependencies\": {\n\"nginx\": [],\n\"apt\": \">= 0.0.0\"}}",
	})
	want := []string{
		"blog/metadata.json:3: the cookbook \"blog\" depends on \"apt\", which is not among the cookbooks; add it to their folder, or name a Berksfile under `cookbooks:` to have it fetched",
		`shop/metadata.rb:1: the cookbook "shop" depends on "ngnix", which is not among the cookbooks; did you mean "nginx"?`,
		`shop/metadata.rb:2: the cookbook "shop" depends on "nginx" ~> 1.0, but the cookbooks hold version 2.0.0`,
	}
	if diff := cmp.Diff(want, strings.Split(fmt.Sprint(x.CheckDependencies()), "\n")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"free/metadata.rb:2"}, x.Unchecked()); diff != "" {
		t.Error(diff)
	}
}

func TestCheckRecipe(t *testing.T) {
	x := index(t, map[string]string{"shop/recipes/web.rb": "", "base/recipes/default.rb": ""})
	for _, name := range []string{"shop::web", "base", "base::default"} {
		must(t, x.CheckRecipe(name))
	}
	for name, want := range map[string]string{
		"shop::wbe": `did you mean "shop::web"?`, "shpo::web": `did you mean "shop::web"?`, "shop:web": `did you mean "shop::web"?`,
		"shop": "no recipes/default.rb; its recipes are web", "nginx": `no cookbook "nginx", only base, shop`,
	} {
		wantError(t, x.CheckRecipe(name), want)
	}
}
