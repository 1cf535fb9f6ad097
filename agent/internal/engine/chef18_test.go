package engine

import (
	"os/exec"
	"strings"
	"testing"
)

// newFixture18 takes pairs of a path in the cookbook and its text.
func newFixture18(t *testing.T, recipe string, files ...string) *fixture {
	t.Helper()
	f := newFixture(t, recipe)
	if exec.Command(f.Ruby, "--disable-gems", "-e", "exit RUBY_VERSION >= '3'").Run() != nil {
		t.Skip("dialect 18 needs Ruby 3.0 or later")
	}
	f.Dialect = 18
	for i := 0; i < len(files); i += 2 {
		f.write("cookbooks/t/"+files[i], strings.ReplaceAll(files[i+1], "OUT", f.path("out")))
	}
	return f
}

// wantSaid compares the lines that the cookbook printed after "> ".
func (f *fixture) wantSaid(want string) {
	f.Helper()
	var said []string
	for line := range strings.Lines(f.log.String()) {
		if text, ok := strings.CutPrefix(line, "> "); ok {
			said = append(said, strings.TrimSpace(text))
		}
	}
	if got := strings.Join(said, "; "); got != want {
		f.Errorf("the cookbook said\n%s\nwant\n%s\n%s", got, want, &f.log)
	}
}

func (f *fixture) wantRefusal(want string) {
	f.Helper()
	if _, err := f.run(); err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("the run gave %v, want an error with %q", err, want)
	}
}

const sayer = `
action_class do
  def say(word, &more)
    ruby_block(word) { block { puts "> #{word}" }; instance_eval(&more) if more }
  end
end
`

func TestUnifiedModeNotifiesAcrossTheOrderOfDeclaration(t *testing.T) {
	f := newFixture18(t, "t 'x'", "resources/default.rb", sayer+`
action :run do
  say('early') { action :nothing }
  say('sender') { notifies :run, 'ruby_block[late]'; notifies :run, 'ruby_block[early]' }
  say('late') { action :nothing }
  say('again') { notifies :run, 'ruby_block[late]' }
  say('at once') { action :nothing; subscribes :run, 'ruby_block[sender]', :immediately }
  say('at the end') { action :nothing; subscribes :run, 'ruby_block[sender]' }
  say('follower') { action :nothing; subscribes :run, 'ruby_block[early]', :immediately }
  return if true
  say 'unreached'
end`)
	f.succeed()
	f.wantSaid("sender; again; at once; late; early; follower; at the end")
}

func TestChef18NamesWhatIsWrong(t *testing.T) {
	for name, c := range map[string]struct{ recipe, file, text, want string }{
		"a missing target": {"t 'x'", "resources/default.rb", sayer + "action(:a) { say('a') { notifies :run, 'file[no]', :immediately } }",
			"it notifies file[no], which no recipe"},
		"a late before": {"t 'x'", "resources/default.rb", sayer + "action(:a) { say 'a'; say('b') { subscribes :run, 'ruby_block[a]', :before } }",
			"declare this resource first"},
		"an early before": {"t 'x'", "resources/default.rb", sayer + "action(:a) { say('a') { notifies :run, 'ruby_block[b]', :before }; say 'b' }",
			"in unified mode, declare it first"},
		"two defaults":       {"", "resources/default.rb", "property :a, default: 'x', name_property: true", "both default and name_property"},
		"a bare property":    {"t 'x'", "resources/default.rb", "property :port\naction(:a) { port }", "write new_resource.port"},
		"a missing partial":  {"", "resources/default.rb", "use 'partial/no'", "there is no partial t/resources/partial/_no.rb"},
		"a custom complaint": {"t('x') { port 'a' }", "resources/default.rb", "property :port, Integer, validation_message: 'no way'", "no way"},
		"a bad lazy default": {"t('x').port", "resources/default.rb", "property :port, Integer, default: lazy { 'a' }", "must be Integer"},
		"node.set":           {"node.set['a'] = 1", "README", "", "write normal"},
		"a key as a method":  {"node.default['a']['b'] = 1; node['a'].b", "README", "", "write ['b']"},
		"deploy":             {"deploy '/srv/a'", "README", "", "has no resource deploy any more"},
		"a newer Chef":       {"", "metadata.rb", "version '1.2.3'; chef_version '>= 19'", "the cookbook t 1.2.3 needs chef_version >= 19"},
		"an older Chef":      {"", "metadata.json", `{"chef_versions": [[">= 12", "< 13"], ["~> 17.0"]]}`, ">= 12, < 13 or ~> 17.0"},
		"a gem from git":     {"", "metadata.rb", "gem 'a', git: 'x'", "gives the gem a the option git"},
		"broken YAML":        {"include_recipe 't::a'", "recipes/a.yml", "resources: [", "t/recipes/a.yml is not valid YAML"},
		"YAML without type":  {"include_recipe 't::a'", "recipes/a.yml", "resources:\n- name: a", "has no type for resource 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newFixture18(t, c.recipe, c.file, c.text).wantRefusal(c.want)
		})
	}
}

func TestChef12RefusesACookbookForALaterChef(t *testing.T) {
	f := newFixture(t, "")
	f.write("cookbooks/t/metadata.rb", "chef_version '>= 15.3'")
	f.wantRefusal("needs chef_version >= 15.3, and this dialect has 12.22.6")
}

func TestChef18Properties(t *testing.T) {
	f := newFixture18(t, `t('a') { mode '0600'; mode nil; secret 'hush'; old 1 }
File.write('OUT/state', '0600')`, "resources/default.rb", `
deprecated 'use another'
property :mode, String, default: '0644'
property :secret, String, sensitive: true, desired_state: false
property :old, Integer, deprecated: 'old is going', desired_state: false
property :content, String, default: 'unset', desired_state: false
load_current_value { mode ::File.read('OUT/state') }
action :set, description: 'Sets it.' do
  converge_if_changed { ::File.write('OUT/state', new_resource.mode) }
  new_resource.content 'copied'
  file('OUT/copy') { copy_properties_from(new_resource, exclude: %i[name mode]); umask '077' }
  puts "> #{new_resource.to_text.include?('hush')} #{new_resource.class.action_description(:set)} #{::File.stat('OUT/copy').mode.to_s(8)}"
end
action_class { def load_after_resource; super; puts "> #{current_resource.mode} #{after_resource.mode}"; end }`)
	f.succeed()
	f.wantSaid("false Sets it. 100600; 0600 0644")
	f.wantFile("out/copy", "copied")
	f.wantLog("t[a]: old is going\nWARN: t[a]: use another")
}

func TestACookbookGivesWayToTheResourceThatChefAdopted(t *testing.T) {
	f := newFixture18(t, "log 'built in'; t_log 'own'", "resources/log.rb",
		"provides :t_log; chef_version_for_provides '< 14'; provides :log; action(:a) { puts \"> #{new_resource.name}\" }")
	f.succeed()
	f.wantSaid("own")
}

func TestRecipesInYAMLAndJSON(t *testing.T) {
	f := newFixture18(t, "include_recipe 't::a', 't::b'",
		"recipes/a.yaml", "resources:\n- type: file\n  name: OUT/a\n  content: one\n  action: [create, touch]",
		"recipes/b.json", `{"resources": [{"type": "file", "name": "OUT/b", "content": "two"}]}`)
	f.succeed()
	f.wantFile("out/a", "one")
	f.wantFile("out/b", "two")
}

func TestLibrariesMayWaitForARequire(t *testing.T) {
	f := newFixture18(t, "puts '> recipe'; require 'later'", "metadata.rb", "eager_load_libraries 'first.rb'",
		"libraries/first.rb", "puts '> first'", "libraries/later.rb", "puts '> later'")
	f.succeed()
	f.wantSaid("first; recipe; later")
}

func TestLazyAttributesFollowWhatTheyRead(t *testing.T) {
	f := newFixture18(t, `node.override['app']['version'] = 2
puts "> #{node['app']['path']} #{node['app'].to_json} #{node['top']} #{node['list'].map(&:to_s)} #{node.dig('app', 'path')}"`,
		"attributes/default.rb", `default['app'] = { 'version' => 1, 'path' => lazy { "v#{node['app']['version']}" } }
default['top'] = lazy { node['app']['path'] }
default['list'] = [lazy { node['top'] }]`)
	f.succeed()
	f.wantSaid(`v2 {"version":2,"path":"v2"} v2 ["v2"] v2`)
}

func TestChefUtils(t *testing.T) {
	f := newFixture18(t, `require 'chef-utils/dist'
version = Chef::VersionString.new('9.10')
puts "> #{[version > '9.3', version >= 9, version == '9.10.0', version =~ '~> 9.1', version.satisfies?('> 9', '< 9.4'), Chef::VERSION > 9]}"
puts "> #{ChefUtils::Dist::Infra::CLIENT} #{$LOADED_FEATURES.grep(/rubygems/)} #{node['platform_version'].class}"
puts "> #{render_toml(b: { c: { d: [1, 'x'] } }, 'a b' => true, e: [{ f: 1.5 }]).tr("\n", '|')}"
puts "> #{render_yaml('v' => version).inspect} #{render_json([1]).inspect}"
puts "> #{node['filesystem']['by_mountpoint'].key?('/proc')} #{node['shard_seed'].class} #{node['os_release'].key?('id')}"
puts "> #{Muster::Facts.adapt('platform' => 'amazon', 'platform_family' => 'rhel')['platform_family']}"
template 'OUT/a'`, "templates/a.erb", "<%= linux? %>")
	f.succeed()
	f.wantSaid(`[true, true, true, true, false, true]; chef-client [] Chef::VersionString; "a b" = true|[b.c]|d = [1, "x"]|[[e]]|f = 1.5|; ` +
		`"---\nv: '9.10'\n" "[\n  1\n]\n"; true Integer true; amazon`)
	f.wantFile("out/a", "true")

	f.Dialect = 12
	f.recipe(`puts "> #{defined?(ChefUtils).inspect} #{respond_to?(:debian?)} #{node['shard_seed'].inspect}"`)
	f.succeed()
	f.wantSaid("nil false nil")
}

func TestAnUnknownPropertyOptionIsNamed(t *testing.T) {
	f := newFixture18(t, "", "resources/default.rb", "property :a, String, fallback: 'x'")
	f.succeed()
	f.wantLog("t/resources/default.rb:1: the property a ignores the unknown option fallback")
}

func TestBuiltInPropertiesHaveOnlyKnownOptions(t *testing.T) {
	files, err := rubySources.ReadDir("ruby/chef/resource")
	if err != nil {
		t.Fatal(err)
	}
	var recipe strings.Builder
	for _, file := range files {
		recipe.WriteString("Chef::Resource.const_get(Muster::Loader.camelize('" + strings.TrimSuffix(file.Name(), ".rb") + "')) rescue nil\n")
	}
	f := newFixture18(t, recipe.String())
	for _, f.Dialect = range []int{11, 12, 18} {
		f.succeed()
		if strings.Contains(f.log.String(), "unknown option") {
			t.Errorf("dialect %d:\n%s", f.Dialect, &f.log)
		}
	}
}

func TestTheTotalCountsInnerResources(t *testing.T) {
	f := newFixture18(t, "t 'x'; log('idle') { action :nothing }", "resources/default.rb",
		"action(:a) { file 'OUT/a'; file('OUT/b') { only_if { false } }; file 'OUT/c' }")
	for _, f.Dialect = range []int{12, 18} {
		if got := f.succeed().Report.Total; got != 5 {
			t.Errorf("dialect %d counts %d resources, want 5", f.Dialect, got)
		}
	}
}

func TestActionsAndGuardsSeeTags(t *testing.T) {
	f := newFixture18(t, "tag 'a'; t('x') { only_if { tagged?('a') } }", "resources/default.rb",
		`action(:a) { puts "> #{tagged?('a')} #{tagged?('a', 'b')}" }`)
	f.succeed()
	f.wantSaid("true false")
}

func TestARepositoryIsNotNamedByAPath(t *testing.T) {
	for _, recipe := range []string{"yum_repository '../x'", "apt_repository('../x') { uri 'file:///none' }"} {
		f := newFixture(t, recipe)
		f.WhyRun = true
		for _, f.Dialect = range []int{11, 12} {
			f.wantRefusal(" must ")
		}
	}
}
