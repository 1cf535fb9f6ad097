package cookbooks

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func wantFiles(t *testing.T, packed Packed, err error, want string) {
	t.Helper()
	must(t, err)
	if got := strings.Join(packed.Files, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARepositoryPublishesOnlyItsCookbook(t *testing.T) {
	dir := folder(t, map[string]string{
		"metadata.rb": "name 'a'\nversion File.read('VERSION')", "VERSION": "1.0.0", "README.md": "", "notes.txt": "", "terraform.tfstate": "", ".env": "",
		"recipes/default.rb": "file '/srv/config/app.yml'\n# require_relative '../secrets/x'", "recipes/.env": "", "config/app.yml": "", "secrets/x": "",
		"libraries/load.rb": "require_relative '../lib/own'", "lib/own.rb": "",
		"files/default/.bashrc": "", "files/default/app.log": "", ".gitignore": "*.log",
		"files/default/tls.key": "secret", "files/default/link": "-> ../../secrets/password", "secrets/password": "secret",
		"files/server/muster.db": "", "files/server/secrets.key": "", "data/muster.db": "", "data/blobs/a": "", "files/blob": "-> ../data/blobs/a",
		"node_modules/link": "-> /nowhere",
	})
	must(t, os.Link(filepath.Join(dir, "secrets/password"), filepath.Join(dir, "files/hard")))
	packed, err := PackWithout(t.Context(), []string{filepath.Join(dir, "files/default/tls.key"), filepath.Join(dir, "secrets/password")}, Source(dir))
	wantFiles(t, packed, err, "a/VERSION a/files/default/.bashrc a/files/default/app.log a/lib/own.rb a/libraries/load.rb a/metadata.rb a/recipes/default.rb")
	if private := slices.DeleteFunc(packed.LeftOut, func(left LeftOut) bool { return !left.Warn }); len(private) != 5 {
		t.Errorf("the user is warned of %v", private)
	}
}

func TestTheNearestChefignoreApplies(t *testing.T) {
	dir := folder(t, map[string]string{
		"chefignore":              "\ufeff# a comment\r\n\r\n  *.orig  \r\nfiles/old/*\r\nfiles/new\r\n*.md\r\n",
		"cookbooks/a/metadata.rb": "long_description IO.read('README.md')", "cookbooks/a/README.md": "",
		"cookbooks/a/files/x/y.orig": "", "cookbooks/a/files/old/deep/y": "", "cookbooks/a/files/new/y": "",
		"cookbooks/b/metadata.rb": "", "cookbooks/b/chefignore": "*.tmp", "cookbooks/b/files/y.orig": "", "cookbooks/b/files/y.tmp": "",
	})
	packed, err := PackWithout(t.Context(), nil, Source(filepath.Join(dir, "cookbooks")))
	wantFiles(t, packed, err, "a/README.md a/files/new/y a/metadata.rb b/files/y.orig b/metadata.rb")
}

// The results are those of Ruby's File.fnmatch?.
func TestPatternsMatchAsInRuby(t *testing.T) {
	for _, c := range []struct {
		glob, path string
		want       bool
	}{
		{"a?b", "a/b", true}, {"**/b", "b", false}, {"*.[oa]", "x/y.o", true}, {"*.[!oa]", "y.o", false}, {"*.sw[a-z]", "y.swp", true},
		{"{a,b}", "a", false}, {`\#*`, "#a", true}, {"A", "a", false}, {"a+(b", "a+(b", true}, {"spec/", "spec/a", false},
	} {
		if got := regexp.MustCompile(globExpression(c.glob)).MatchString(c.path); got != c.want {
			t.Errorf("%s against %s: %v", c.glob, c.path, got)
		}
	}
}

func TestAFolderWithoutCodeIsACookbookOnlyIfOneNeedsIt(t *testing.T) {
	earlier := folder(t, map[string]string{"nginx/metadata.rb": "depends 'certs'"})
	own := folder(t, map[string]string{
		"shop/recipes/default.rb": "package 'ansible'\ntemplate('/a') { cookbook 'skins' } # cookbook 'infra'", "ansible/files/id_rsa": "",
		"infra/templates/prod.tfvars": "", "nginx/templates/site.erb": "", "certs/files/ca.pem": "", "skins/templates/a.erb": "",
	})
	packed, err := PackWithout(t.Context(), nil, Source(earlier), Source(own))
	wantFiles(t, packed, err, "certs/files/ca.pem nginx/metadata.rb nginx/templates/site.erb shop/recipes/default.rb skins/templates/a.erb")
	if len(packed.LeftOut) != 2 {
		t.Errorf("the plan omits %v", packed.LeftOut)
	}
}

func TestTheFolderNamedCookbooksIsPreferred(t *testing.T) {
	dir := folder(t, map[string]string{"cookbooks/a/metadata.rb": "", "deploy/templates/x": "", "app/resources/user.rb": ""})
	packed, err := PackWithout(t.Context(), nil, Source(dir))
	wantFiles(t, packed, err, "a/metadata.rb")
	wantWarnings(t, packed, dir, "app")
}

func wantWarnings(t *testing.T, packed Packed, dir, want string) {
	t.Helper()
	var paths []string
	for _, left := range packed.LeftOut {
		if left.Warn {
			paths = append(paths, strings.TrimPrefix(left.Path, dir+"/"))
		}
	}
	if got := strings.Join(paths, " "); got != want {
		t.Errorf("the user is warned of %q, want %q", got, want)
	}
}

func TestCodePublishesOnlyThePathsThatItNames(t *testing.T) {
	for code, want := range map[string]string{
		`YAML.load_file(File.expand_path("../config/defaults.yml", __dir__))`:            "config/defaults.yml",
		`File.read(::File.join(::File.dirname(__FILE__), '..', 'VERSION'))`:              "VERSION",
		`File.read("#{File.dirname(__FILE__)}/../VERSION")`:                              "VERSION",
		`File.read(File.dirname(__FILE__) + '/../VERSION')`:                              "VERSION",
		`File.read(File.expand_path '../../VERSION', __FILE__)`:                          "VERSION",
		`File.read(File.join(File.dirname(__FILE__, 2), 'VERSION'))`:                     "VERSION",
		`(Pathname.new(__dir__).parent + 'config').join('defaults.yml').read`:            "config/defaults.yml",
		"ROOT = File.expand_path('..', __dir__)\nFile.read(File.join(ROOT,'VERSION'))":   "VERSION",
		"dir = File.expand_path('../config', __dir__)\nIO.read(\"#{dir}/defaults.yml\")": "config/defaults.yml",
		`File.read(File.join(Shop::CONFIG, 'defaults.yml'))`:                             "config/defaults.yml",
		`File.read(File.expand_path("../config/#{node['env']}.yml", __dir__))`:           "config/defaults.yml",
		`Dir[File.expand_path('../{config,doc}/**/*.{yml,md}', __dir__)].each { }`:       "config/defaults.yml doc/a.md",
		`require_relative '../lib/x'`:                                                    "VERSION lib/x.rb",
		`require(File.expand_path('../../lib/x', __FILE__))`:                             "VERSION lib/x.rb",
		`$LOAD_PATH.unshift File.expand_path('../lib', __dir__)`:                         "VERSION lib/x/data.json lib/x.rb",
		`File.read(File.join(__dir__, 'table.csv'))`:                                     "recipes/table.csv",
		`template("/srv/app/.env") { variables(from: __FILE__, in: __dir__) }`:           "",
		`log __FILE__ # not '../config/master.key'`:                                      "",
		`File.read(File.expand_path('/config/master.key', __dir__))`:                     "",
		`File.read(File.join(__dir__, '..', name)); Dir["#{__dir__}/../*"]`:              "",
	} {
		packed, err := PackWithout(t.Context(), nil, Source(folder(t, map[string]string{
			"a/recipes/default.rb": code, "a/resources/z.rb": "module Shop\n  CONFIG = File.expand_path('../config', __dir__).freeze\nend",
			"a/lib/x.rb": "File.read(File.expand_path('../VERSION', __dir__))", "a/lib/x/data.json": "", "a/VERSION": "", "a/.env": "", "a/doc/a.md": "",
			"a/config/defaults.yml": "", "a/config/master.key": "", "a/recipes/table.csv": "", "a/recipes/id_rsa": "", "a/attributes/secrets.yml": "",
		})))
		must(t, err)
		rest := slices.DeleteFunc(packed.Files, func(name string) bool { return name == "a/recipes/default.rb" || name == "a/resources/z.rb" })
		if got := strings.ReplaceAll(" "+strings.Join(rest, " "), " a/", " ")[1:]; got != want {
			t.Errorf("%s\npublishes %q, want %q", code, got, want)
		}
	}
}

func TestTheUserIsWarnedOfAnOmittedNameInTheCode(t *testing.T) {
	dir := folder(t, map[string]string{
		"metadata.rb": "name 'a'\nlong_description IO.read('doc/a.md')", "doc/a.md": "", "doc/passwords.txt": "", "VERSION": "", "data/x.json": "", "notes": "",
		"recipes/default.rb": "File.read(File.join(root, 'VERSION'))\nFile.read(\"#{root}/data/x.json\")\nfile '/notes' # 'notes'",
	})
	packed, err := PackWithout(t.Context(), nil, Source(dir))
	wantFiles(t, packed, err, "a/doc/a.md a/metadata.rb a/recipes/default.rb")
	wantWarnings(t, packed, dir, "VERSION data")
}

func TestNoCopyOfASecretIsPublished(t *testing.T) {
	dir := folder(t, map[string]string{
		"metadata.rb": "name 'a'", "files/db.pw": "hunter22\n", "files/db.pw~": "old", "files/#db.pw#": "new", "files/db.pw.bak": "older",
		"files/copy": "\ufeffhunter22\r\n", "files/empty": "", "files/other.bak": "x",
		"files/aws": "[default]\naws_access_key_id = MUST" + strings.Repeat("A", 16) + "\naws_secret_access_key = " + strings.Repeat("B", 40) + "\n",
	})
	packed, err := PackWithout(t.Context(), []string{filepath.Join(dir, "files/db.pw")}, Source(dir))
	wantFiles(t, packed, err, "a/files/empty a/files/other.bak a/metadata.rb")
}

func FuzzAnyRubyIsReadToItsEnd(f *testing.F) {
	for _, code := range []string{"File.", "File.join(", "a = ", "x ||= (((", `"#{`, `"#{}" + ::`, "require_relative", "A::", "Pathname(1)"} {
		f.Add(code)
	}
	f.Fuzz(func(_ *testing.T, code string) {
		(&pathReader{file: "a.rb", tokens: tokenize(code), constants: map[string]rubyValue{}, locals: map[string]rubyValue{}, use: func(string, bool) {}}).statements()
	})
}
