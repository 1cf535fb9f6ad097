package engine

import (
	"strings"
	"testing"
)

func soloRepo(t *testing.T, dialect int, recipe string) *fixture {
	f := newFixture(t, "File.write('OUT/seen', ("+recipe+").inspect)")
	f.Dialect, f.ConfigFile, f.DataBagPath = dialect, f.path("solo.rb"), ""
	f.write("solo.rb", "")
	f.write("environments/live.json", `{"override_attributes": {"tier": "live"}}`)
	f.write("environments/test.rb", `override_attributes tier: 'test'`)
	return f
}

func TestSoloTakesItsEnvironmentAsItsChefDid(t *testing.T) {
	for _, c := range []struct {
		dialect                  int
		config, flag, json, want string
	}{
		{11, "environment 'live'", "", `{"chef_environment": "test"}`, `["live", "live"]`},
		{12, "environment 'live'", "", `{"chef_environment": "test"}`, `["test", "test"]`},
		{18, "environment 'live'", "test", `{}`, `["test", "test"]`},
		{18, "", "", `{}`, `["_default", nil]`},
	} {
		f := soloRepo(t, c.dialect, "[node.chef_environment, node['tier']]")
		f.write("solo.rb", c.config)
		f.Environment, f.JSON = c.flag, []byte(c.json)
		f.succeed()
		f.wantFile("out/seen", c.want)
	}
}

func TestAMissingEnvironmentFailsTheRun(t *testing.T) {
	f := soloRepo(t, 12, "1")
	f.Environment = "prod"
	if _, err := f.run(); err == nil || !strings.Contains(err.Error(), "there is no prod.json or prod.rb in "+f.path("environments")) {
		t.Errorf("got %v", err)
	}
}

func TestWithoutAChefRepoTheEnvironmentInCustomJSONIsAnAttribute(t *testing.T) {
	f := newFixture(t, "File.write('OUT/seen', [node.chef_environment, node['chef_environment']].inspect)")
	f.JSON = []byte(`{"chef_environment": "live"}`)
	f.succeed()
	f.wantFile("out/seen", `["_default", "live"]`)
}

func TestSoloSearchesExportedNodes(t *testing.T) {
	f := soloRepo(t, 18, `%w(roles:base role:base chef_environment:live tags:old recipes:t).map { |query| search(:node, query).map(&:name) }`)
	f.write("solo.rb", "node_path '"+f.path("nodes")+"'")
	f.write("roles/web.json", `{"run_list": ["role[base]"]}`)
	f.write("roles/base.rb", `run_list 't', 'role[web]'`)
	f.write("nodes/a.json", `{"name": "a", "chef_environment": "live", "run_list": ["role[web]"]}`)
	f.write("nodes/b.json", `{"run_list": ["role[base]"], "normal": {"tags": ["old"]}}`)
	f.succeed()
	f.wantFile("out/seen", `[["a", "b"], ["b"], ["a"], ["b"], ["a", "b"]]`)
}
