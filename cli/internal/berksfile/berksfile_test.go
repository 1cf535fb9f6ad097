package berksfile

import (
	"archive/tar"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"muster/shared/shelf"
	"muster/test/supermarket"
)

const noLock = "Berksfile has no lock, so the next apply may publish other versions"

func TestABerksfileIsRuby(t *testing.T) {
	w := newWorld(t)
	w.write("metadata.rb", "name 'shop'", "version IO.read(File.join(__dir__, 'VERSION'))", "license 'MIT'", "depends 'nginx', '~> 1.0' unless ENV['BARE']")
	w.write("VERSION", "3.1.4")
	w.write("chefignore", "files/*.tmp")
	for _, file := range []string{"secret", "site/chef-a/files/key"} {
		w.write(file, "hunter2")
	}
	w.write("site/chef-a/files/a.tmp")
	w.cookbook("site/chef-a", "a", "0.1.0", "'shop'")
	w.cookbook("site/other", "other", "0.1.0")
	w.cookbook("test/probe", "probe", "0.1.0", "'unused'")
	w.write("more", "group(:test, :ci) { cookbook 'probe', :path => 'test/probe' }")
	w.berksfile("solver :ruby, :required", "puts 'hello'", "metadata", "def local(dir)", "  cookbook dir[/\\w+$/], path: dir", "end",
		"Dir['site/chef-*'].each { |dir| local File.expand_path(dir, __dir__) }", "instance_eval(File.read('more')) if File.exists?('more')")
	w.gives("Berksfile", "a 0.1.0, apt 1.0.0, nginx 1.0.0, probe 0.1.0, shop, unused 1.0.0", noLock)
	w.gives("Berksfile#only=ci", "probe 0.1.0, unused 1.0.0", noLock)
	w.gives("Berksfile#except=test", "a 0.1.0, apt 1.0.0, nginx 1.0.0, shop", noLock)
	if got := slices.DeleteFunc(w.packed.Files, func(file string) bool { return strings.HasSuffix(file, ".rb") }); fmt.Sprint(got) != "[shop/VERSION]" {
		t.Errorf("besides Ruby, %s are published", got)
	}
	w.refuses("Berksfile#except=tset", `has no group "tset", only ci, default, test`)
	w.gives(".", "shop")
	if got := w.lock(shelf.Update{}); !strings.Contains(got, "{shop  3.1.4}") {
		t.Error(got)
	}
}

func TestSiteAndGitHubAreSpelledOut(t *testing.T) {
	w := newWorld(t)
	w.write("Berksfile", "site :opscode", "cookbook 'a', github: 'o/a', protocol: :ssh")
	b, err := read(t.Context(), &shelf.Shelf{}, "Berksfile")
	if err != nil || b.Sources[0].URL != shelf.PublicSupermarket || b.Entries[0].Git != "git@github.com:o/a.git" {
		t.Errorf("got %+v, %v", b, err)
	}
}

func TestALockIsObeyedUntilItIsStale(t *testing.T) {
	w := newWorld(t)
	w.cookbook("shop", "shop", "1.0.0", "'nginx'")
	shop := "cookbook 'shop', path: './shop'"
	w.berksfile(shop, "cookbook 'unused'")
	w.lock(shelf.Update{})
	w.offer("apt", "3.0.0")
	w.offer("nginx", "3.0.0", "'apt'")
	w.cookbook("shop", "shop", "1.0.1", "'nginx'")
	w.berksfile(shop)
	w.gives("Berksfile", "apt 2.0.0, nginx 2.0.0, shop 1.0.1", "Berksfile.lock:4: unused is no longer needed")
	for want, lines := range map[string][]string{
		"Berksfile:3: Berksfile.lock is stale, as it does not list the cookbook \"apt\"; run `muster cookbooks lock`": {shop, "cookbook 'apt'"},
		"stale, as it has unused 1.0.0, but Berksfile:2 needs > 1":                                                    {"cookbook 'unused', '> 1'"},
		"stale, as it takes shop from shop, not from a source":                                                        {"cookbook 'shop'"},
	} {
		w.berksfile(lines...)
		w.refuses("Berksfile", want)
	}
	w.berksfile(shop)
	w.cookbook("shop", "shop", "1.0.1", "'nginx'", "'new'")
	w.refuses("Berksfile", `stale, as it lacks the cookbook "new"`)
	w.offer("new", "1.0.0")
	for _, c := range []struct {
		update shelf.Update
		want   string
	}{
		{shelf.Update{}, "[{new  1.0.0} {shop 1.0.0 1.0.1} {unused 1.0.0 }]"},
		{shelf.Update{Names: []string{"nginx"}}, "[{nginx 2.0.0 3.0.0}]"},
		{shelf.Update{All: true}, "[{apt 2.0.0 3.0.0}]"},
	} {
		if got := w.lock(c.update); got != c.want {
			t.Errorf("%+v changed %s", c.update, got)
		}
	}
	w.sh("rm -r market/apt-3.0.0 cache")
	w.refuses("Berksfile", "Berksfile.lock:6: no source has the cookbook apt 3.0.0; choose another version with `muster cookbooks lock --update apt`")

	w.write("Berksfile.lock", `{"sources": {"apt": {"locked_version": "1.0.0"}}}`)
	w.refuses("Berksfile", "format of Berkshelf 2")
	w.lock(shelf.Update{})
	w.gives("Berksfile", "apt 1.0.0, new 1.0.0, nginx 3.0.0, shop 1.0.1")
}

func TestGitLocationsAreLockedToCommits(t *testing.T) {
	w := newWorld(t)
	commit := func(version, then string) string {
		w.cookbook("github/o/all.git/books/base", "base", version)
		return w.sh("cd github/o/all.git; git init -qb main; git add .; git commit -qm a; git rev-parse HEAD; " + then)
	}
	first := commit("1.0.0", "git tag v1")
	commit("2.0.0", "git branch stable")
	commit("3.0.0", "")
	base := "cookbook 'base', github: 'o/all', rel: 'books/base'"
	for options, want := range map[string]string{"": "3.0.0", ", tag: 'v1'": "1.0.0", ", branch: 'stable'": "2.0.0", ", branch: 'stable', ref: '" + first[:9] + "'": "1.0.0"} {
		w.berksfile(base + options)
		w.gives("Berksfile", "base "+want, noLock)
	}
	w.berksfile(base)
	w.lock(shelf.Update{})
	commit("4.0.0", "git branch master")
	commit("5.0.0", "")
	w.sh("rm -r cache")
	w.gives("Berksfile", "base 3.0.0")
	w.lock(shelf.Update{Names: []string{"base"}})
	w.berksfile(base + ", tag: 'v1'")
	w.refuses("Berksfile", "is stale")
	w.sh("mv github gone")
	w.berksfile(base)
	w.gives("Berksfile", "base 4.0.0")

	w.sh("rm Berksfile.lock")
	for options, want := range map[string]string{"rel: '../..'": `has no folder "../.." within it`, "tag: 'v9'": "no such branch, tag or commit"} {
		w.berksfile("cookbook 'base', git: 'gone/o/all.git', " + options)
		w.refuses("Berksfile", want)
	}
}

func TestTheCacheMendsItselfAndKeepsSourcesApart(t *testing.T) {
	w := newWorld(t)
	w.berksfile("cookbook 'nginx'")
	w.lock(shelf.Update{})
	w.sh(`find . -path '*/muster/downloads/*' -type f | while read -r file; do echo damage >"$file"; done`)
	w.gives("Berksfile", "apt 2.0.0, nginx 2.0.0")
	if !strings.Contains(w.progress.String(), "Fetching apt 2.0.0 from "+w.market.URL) {
		t.Errorf("the progress is %q", &w.progress)
	}
	w.market.Close()
	w.gives("Berksfile", "apt 2.0.0, nginx 2.0.0")

	w.write("market/apt-2.0.0/recipes/fork.rb")
	t.Setenv("MARKET", w.serve(supermarket.Handler("market")).URL+"/")
	if w.gives("Berksfile", "apt 2.0.0, nginx 2.0.0"); !slices.Contains(w.packed.Files, "apt/recipes/fork.rb") {
		t.Error("another Supermarket's cookbook came from the cache")
	}
}

func TestAnEarlierSourceWinsAndDownloadsRunSideBySide(t *testing.T) {
	w := newWorld(t)
	w.cookbook("private/apt", "apt", "1.5.0")
	w.cookbook("repo/cookbooks/own", "own", "1.0.0", "'nginx'")
	var both sync.WaitGroup
	both.Add(2)
	meeting := func(dir, password string) string {
		return w.serve(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			if _, given, _ := r.BasicAuth(); given != password {
				http.Error(out, "no", http.StatusUnauthorized)
				return
			}
			if strings.HasSuffix(r.URL.Path, "/download") {
				both.Done()
				both.Wait()
			}
			supermarket.Handler(dir).ServeHTTP(out, r)
		})).URL
	}
	private := strings.Replace(meeting("private", "hunter2"), "//", "//me:hunter2@", 1)
	w.write("Berksfile", "source chef_repo: 'repo'", "source '"+private+"'", "source '"+meeting("market", "")+"'", "cookbook 'own'")
	w.lock(shelf.Update{})
	if strings.Contains(w.progress.String()+w.sh("cat Berksfile.lock"), "hunter2") {
		t.Error("the password shows")
	}
	w.gives("Berksfile", "apt 1.5.0, nginx 2.0.0, own 1.0.0")
}

func TestABadBerksfileIsRefusedByLine(t *testing.T) {
	w := newWorld(t)
	w.cookbook("shop", "shop", "1.0.0", "'apt', '>= 2'")
	w.sh("ln -s loop loop")
	w.write("more", "", "cookbook 'apt', 'newest'")
	for line, want := range map[string]string{
		"cookbook 'ngnix'":                                         `Berksfile:2: no source has the cookbook "ngnix"; did you mean`,
		"cookbook 'apt', '= 9.0'":                                  `Berksfile:2: no version of the cookbook "apt" fits`,
		"cookbook 'nginx', '< 2'\nmetadata path: 'shop'":           "nginx 1.0.0 (from Berksfile:2) needs < 2",
		"instance_eval(File.read('more'), 'more')":                 `more:2: "newest" is not a version constraint`,
		"instance_eval(File.read('Berksfile'))":                    "Berksfile:2: this line includes a file, or calls a method, that leads back to it",
		"cookbook 'a', path: 'loop'":                               "Berksfile:2: loop cannot be reached, perhaps for a link that leads back to itself",
		"cookbook 'a', path: '.'":                                  "Berksfile:2: . is not a cookbook",
		"cookbook 'a', path: 'none'":                               "Berksfile:2: there is no folder none",
		"cookbook 'a', path: 'shop'":                               `Berksfile:2: shop holds the cookbook "shop", not "a"`,
		"cookbook 'shop'\ncookbook 'shop', path: 'shop'":           "from a source at Berksfile:2; keep one",
		"cookbook 'a', git: ENV['UNSET']":                          "Berksfile:2: git is empty",
		"cookbook 'a', tag: 'v1'":                                  "Berksfile:2: tag needs git or github",
		"cookbook 'a', hg: 'x'":                                    "Berksfile:2: the option hg is not supported",
		"cookbook 'a', git: 'https://me:hunter2@127.0.0.1:1/a'":    "Berksfile:2: fetching https://127.0.0.1:1/a with git",
		"cookbook 'a', git: 'https://me:hunter2/x@127.0.0.1:1/a'":  "Berksfile:2: fetching https://127.0.0.1:1/a with git",
		"source 'https://me:hunter2/x@127.0.0.1:1'\ncookbook 'a'":  "Berksfile:2: a source must be a URL",
		"source 'http://me:hunter2@127.0.0.1:1'\ncookbook 'nginx'": "Berksfile:2: downloading http://127.0.0.1:1/universe: dial tcp",
		"source 'https://me:hunter2@127.0.0.1:1' ]":                "Berksfile:2: syntax error",
		"source :chef_server":                                      "Berksfile:2: the source chef_server is not supported",
		"source artifactory: 'https://127.0.0.1:1'":                "Berksfile:2: the source artifactory is not supported",
		"extension 'hg'":                                           "Berksfile:2: the extension hg is not supported",
		"cokbook 'a'":                                              "Berksfile:2: undefined method",
		"require 'berkshelf/none'":                                 "Berksfile:2: cannot load such file",
		"abort 'set TOKEN'":                                        "Berksfile:2: set TOKEN",
		"":                                                         "Berksfile names no cookbook",
	} {
		w.berksfile(line)
		w.refuses("Berksfile", want)
	}
	w.refuses("Berksfile.lock", "name Berksfile")
	w.refuses("none/Berksfile", "there is no file none/Berksfile")
}

func TestABadSupermarketIsRefused(t *testing.T) {
	w := newWorld(t)
	w.berksfile("cookbook 'a'")
	const good = `{"a": {"1.0.0": {"location_type": "opscode", "location_path": "api/v1"}, "2.0.0-rc": {}}}`
	const metadata = "name 'a'; version '1.0.0'"
	for _, c := range []struct {
		universe string
		entry    tar.Header
		want     string
	}{
		{"<html>", tar.Header{}, "/universe does not answer with a Supermarket's JSON"},
		{`{"a": 1}`, tar.Header{}, "is not a list of versions"},
		{`{"a": {"1.0.0": {"download_url": "file:///etc/passwd"}}}`, tar.Header{}, "gives no HTTPS URL"},
		{`{"a": {"1.0.0": {"location_type": "chef_server"}}}`, tar.Header{}, `"chef_server", which is not supported`},
		{strings.Replace(good, "1.0.0", "1.0.1", 1), tar.Header{Name: "a/recipes/a.rb"}, `the archive holds "a 1.0.0" instead`},
		{good, tar.Header{Name: "a/../../out"}, "leaves the cookbooks' folder"},
		{good, tar.Header{Name: "a/link", Typeflag: tar.TypeSymlink, Linkname: "/etc"}, "leaves the archive"},
		{good, tar.Header{Name: "a/bomb", Size: 2 << 30}, "unpack to over the limit"},
		{good, tar.Header{Name: "a/cut", Size: 4096}, "unexpected EOF"},
	} {
		t.Setenv("MARKET", w.serve(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/universe":
				fmt.Fprint(out, c.universe)
			case strings.HasPrefix(r.URL.Path, "/api/v1/cookbooks/a/versions/1_0_"):
				fmt.Fprint(out, `{"file": "/a.tar?token=hunter2"}`)
			default:
				archive := tar.NewWriter(out)
				_ = archive.WriteHeader(&tar.Header{Name: "a/metadata.rb", Size: int64(len(metadata))})
				fmt.Fprint(archive, metadata)
				_ = archive.WriteHeader(&c.entry)
				_ = archive.Close()
			}
		})).URL)
		w.refuses("Berksfile", c.want)
	}
	w.sh("test ! -e cache")
}
