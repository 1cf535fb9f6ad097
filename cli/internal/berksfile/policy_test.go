package berksfile

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPolicysLockIsASource(t *testing.T) {
	w := newWorld(t)
	w.cookbook("shop", "shop", "1.0.0")
	w.cookbook("repo/base", "base", "0.1.0")
	commit := w.sh("cd repo; git init -qb main; git add .; git commit -qm a; git rev-parse HEAD")
	identifier := func(folder string) string {
		return w.sh(`ruby -rdigest -e 'Dir.chdir(ARGV[0]); puts Digest::SHA1.hexdigest(Dir["**/*.rb"].sort.map { |f| "#{f}:#{Digest::MD5.file(f)}\n" }.join)' ` + folder)
	}
	shop, apt := identifier("shop"), identifier("market/apt-1.0.0")
	lock := fmt.Sprintf(`{"name": "web", "run_list": ["recipe[shop::default]"], "named_run_lists": {"fix": ["recipe[apt::default]"]},
		"cookbook_locks": {
			"shop": {"version": "1.0.0", "identifier": %q, "source": "shop", "cache_key": null, "source_options": {"path": "shop"}},
			"base": {"version": "0.1.0", "identifier": "ab", "source_options": {"git": "repo", "revision": %q, "rel": "base"}},
			"apt": {"version": "1.0.0", "identifier": %q, "source_options": {"artifactserver": "%s/api/v1/cookbooks/apt/versions/1.0.0/download"}}},
		"default_attributes": {"z": 1, "a": 2}}`, shop, commit, apt, w.market.URL)
	const all = "apt 1.0.0, base 0.1.0, shop 1.0.0"
	w.write("web.lock.json", lock)
	w.gives("web.lock.json", all)
	if got := fmt.Sprintf("%s", w.packed.Policies); got != `[{web [recipe[shop::default]] map[fix:[recipe[apt::default]]] {"z":1,"a":2} }]` {
		t.Error(got)
	}
	w.write("shop/recipes/new.rb")
	w.write("market/apt-1.0.0/recipes/new.rb")
	w.sh("rm -r cache")
	w.gives("web.lock.json", all, `web.lock.json:5: the files of the cookbook "apt" do not match`, `web.lock.json:3: the files of the cookbook "shop" do not match`)

	w.berksfile("cookbook 'apt'")
	if _, err := w.pack("web.lock.json", "Berksfile"); err == nil || !strings.Contains(err.Error(), `"apt" at 2.0.0, but web.lock.json has it at 1.0.0`) {
		t.Errorf("got %v", err)
	}
	for _, c := range [][3]string{
		{"artifactserver", "chef_server", "web.lock.json:5: the cookbook \"apt\" has the source_options [\"chef_server\"]"},
		{commit, "main", "web.lock.json:4: the cookbook \"base\" needs a revision"},
		{`"0.1.0"`, "1", "web.lock.json:4: cookbook_locks."},
		{"recipe[shop::default]", "role[web]", "web.lock.json:1: \"role[web]\" is not of the form"},
		{`{"z": 1, "a": 2}`, "[]", "web.lock.json:6: default_attributes must be a JSON object"},
		{"1.0.0/download", "9.0.0/download", "404"},
	} {
		w.write("web.lock.json", strings.Replace(lock, c[0], c[1], 1))
		w.refuses("web.lock.json", c[2])
	}

	w.market.Close()
	w.write("export/Policyfile.lock.json", lock)
	w.sh(fmt.Sprintf("to=export/cookbook_artifacts; mkdir $to; mv shop $to/shop-%s; mv repo/base $to/base-ab; mv market/apt-1.0.0 $to/apt-%s", shop, apt))
	w.gives("export", all)
	w.sh("rm -r export/cookbook_artifacts/base-ab")
	w.refuses("export", "there is no folder export/cookbook_artifacts/base-ab")
}
