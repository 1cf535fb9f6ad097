package engine

import (
	"fmt"
	"strings"
	"testing"
)

// wantValues runs each expression as a recipe of its own, and compares its value as JSON.
func wantValues(t *testing.T, prepare func(*fixture), expressions map[string]string) {
	t.Helper()
	for expression, want := range expressions {
		t.Run(expression, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, fmt.Sprintf("value = (%s)\n::File.write('OUT/value', JSON.generate([value])[1..-2])", expression))
			if prepare != nil {
				prepare(f)
			}
			f.succeed()
			f.wantFile("out/value", want)
		})
	}
}

func (f *fixture) wantFailure(want string) {
	f.Helper()
	if _, err := f.run(); err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("got %v, want a failure with %q\n%s", err, want, &f.log)
	}
}

func TestAttributesAreRemovedAndReplaced(t *testing.T) {
	wantValues(t, func(f *fixture) {
		f.Fallback, f.JSON = []byte(`{"a": {"p": {"fallback": 0}}}`), []byte(`{"b": {"given": 1}}`)
		f.write("cookbooks/t/attributes/default.rb", `default['a']['p']['default'] = 1
role_default['a']['p']['role'] = 2
override['o']['own'] = 3
role_override['o']['role'] = 4
default['o']['default'] = 5`)
	}, map[string]string{
		`[node.rm('a', 'p'), node['a']]`:                                                             `[{"fallback":0,"default":1,"role":2},{}]`,
		`[node.rm('no', 'such'), node.attribute?('no')]`:                                             `[null,false]`,
		`node.rm('platform'); node.attribute?('platform')`:                                           `true`,
		`[node.rm_default(:o), node['o']]`:                                                           `[{"default":5},{"own":3,"role":4}]`,
		`[node.rm_override('o'), node['o']]`:                                                         `[{"own":3,"role":4},{"default":5}]`,
		`[node.rm_normal('b', 'given'), node['b']]`:                                                  `[1,{}]`,
		`node.default!['a']['p'] = { x: 1 }; node['a']['p']`:                                         `{"x":1,"role":2}`,
		`node.force_default!['a']['p'] = { x: 1 }; node['a']['p']`:                                   `{"x":1}`,
		`node.normal!['b'] = { x: 1 }; node['b']`:                                                    `{"x":1}`,
		`node.override!('o', { x: 1 }); node['o']`:                                                   `{"default":5,"x":1,"role":4}`,
		`node.force_override!['o'] = { x: 1 }; node['o']`:                                            `{"default":5,"x":1}`,
		`node.write(:normal, 'b', 'given', 'x', 2); node['b']`:                                       `{"given":{"x":2}}`,
		`node.write!(:normal, 'b', 'given', 'x', 2) rescue $!.class`:                                 `"Chef::Exceptions::AttributeTypeMismatch"`,
		`[node.unlink(:override, 'o', 'own'), node['o'].keys]`:                                       `[3,["default","role"]]`,
		`node.read!('a', 'none') rescue $!.class`:                                                    `"Chef::Exceptions::NoSuchAttribute"`,
		`node.default['n'] = [nil]; [0, 1].map { |i| node.exist?('n', i) }`:                          `[true,false]`,
		`[node['a'].read('p', 'role'), node.default.exist?('z'), node.key?('z')]`:                    `[2,false,false]`,
		`node.debug_value('o', 'own').to_h.values_at('default', 'override')`:                         `["not_present",3]`,
		`node.attributes.combined_override['o']`:                                                     `{"own":3,"role":4}`,
		`node.default_attrs = node.default_attrs.merge('z' => 1); [node['z'], node['o']['default']]`: `[1,5]`,
		`tag('x', 'y'); untag('x'); [tagged?('y'), tagged?('x', 'y'), node['tags']]`:                 `[true,false,["y"]]`,
		`[node['tags'], node['expanded_run_list'], node['cookbooks']]`:                               `[[],["t::default"],{"t":{"version":"0.0.0"}}]`,
		`Chef::Mixin::DeepMerge.deep_merge!({ a: { b: [2] } }, { a: { b: [1], c: 3 } })`:             `{"a":{"b":[1,2],"c":3}}`,
	})
}

func TestInDialect11ABangOnlyForces(t *testing.T) {
	wantValues(t, func(f *fixture) { f.Dialect = 11 }, map[string]string{
		`node.default!['a'] = { x: 1 }; node.default['a'] = { x: 2, y: 2 }; node['a']`: `{"x":1,"y":2}`,
		`node.default['packages'] = ['vim']; node['packages']`:                         `["vim"]`,
	})
}

func TestSearchOptionsAndRanges(t *testing.T) {
	ids := func(arguments string) string { return "search(:people, " + arguments + ").map(&:id).join(' ')" }
	wantValues(t, func(f *fixture) {
		f.write("bags/people/ann.json", `{"id": "ann", "age": 30, "contact": {"pager": "1"}}`)
		f.write("bags/people/bob.json", `{"id": "bob", "age": 4}`)
		f.write("bags/people/cy.json", `{"id": "cy", "age": 25}`)
	}, map[string]string{
		ids(`'contact_pager:[* TO *]'`):                                                         `"ann"`,
		ids(`'NOT contact_pager:[* TO *]'`):                                                     `"bob cy"`,
		ids(`'id:[ann TO bob]'`):                                                                `"ann bob"`,
		ids(`'(id:{ann TO cy}) OR id:["c" TO *]'`):                                              `"bob cy"`,
		ids(`'id:(ann OR cy) AND age:2*'`):                                                      `"cy"`,
		ids(`'*:*', sort: 'age DESC'`):                                                          `"ann cy bob"`,
		ids(`'*:*', 'X_CHEF_id_CHEF_X asc', 1`):                                                 `"bob cy"`,
		ids(`'*:*', rows: 1`):                                                                   `"ann bob cy"`,
		`Chef::Search::Query.new.search(:people, '*:*', start: 1, rows: 1)`:                     `[[{"id":"bob","age":4}],1,3]`,
		`search(:people, 'id:[a TO c]', filter_result: { p: %w[contact pager] })`:               `[{"p":"1"},{"p":null}]`,
		`all = []; search(:people, '*:*', filter_result: { a: ['age'] }) { |r| all << r }; all`: `[{"a":30},{"a":4},{"a":25}]`,
		`search(:people, '*:*', keys: {}) rescue $!.message[/.*keys/]`:                          `"search has no option keys"`,
		`search(:people, 'id:[a b]') rescue $!.message[/is not a range/]`:                       `"is not a range"`,
	})
}

func TestTemplateKnowsItsOriginAndEvaluatesLazyVariables(t *testing.T) {
	f := newFixture(t, `ruby_block('b') { block { node.run_state[:port] = 80 } }
template('OUT/a') { variables(recipe_name: 'mine', site: { ports: [lazy { node.run_state[:port] }] }) }`)
	f.write("cookbooks/t/templates/default/a.erb", `<%= [@cookbook_name, recipe_name, template_name, @recipe_line, @site[:ports]].join(' ') %>
<%= [template_path, recipe_path].map { |path| File.basename(path) }.join(' ') %> <%= render 'b.erb' %>`)
	f.write("cookbooks/t/templates/default/b.erb", `<%= cookbook_name %>`)
	f.succeed()
	f.wantFile("out/a", "t mine a.erb 2 80\na.erb default.rb t")
}

func TestPropertiesComeFromTypesModulesAndParents(t *testing.T) {
	wantValues(t, func(f *fixture) {
		f.write("cookbooks/t/libraries/thing.rb", `module Sized
  include Chef::Mixin::Properties
  property :size, Integer, default: 1
end
class Base < Chef::Resource
  include Sized
  Words = property_type(is: Array, coerce: proc { |given| Array(given) })
  Flag = property_type(is: [true, false], default: false)
  property :words, Words, default: lazy { name }
  property :flag, [Flag, String]
  property :text, String, cannot_be: :empty
end
class Thing < Base
  resource_name :thing
  property :size, default: 2
end`)
	}, map[string]string{
		`r = thing('a'); [r.size, r.property_is_set?(:size), Base.new('b').size]`: `[2,false,1]`,
		`thing('a') { size 'big' } rescue $!.message`:                             `"the property size must be Integer, not String"`,
		`thing('a') { words 'b' }.words`:                                          `["b"]`,
		`thing('a') { words << 'b' }.words`:                                       `["a","b"]`,
		`thing('a') { flag true }.flag`:                                           `true`,
		`thing('a') { flag 1 } rescue $!.message`:                                 `"the property flag must be true or false or String, not Integer"`,
		`thing('a') { text '' } rescue $!.message`:                                `"the property text cannot be empty"`,
	})
}

func TestTheMostSpecificProviderServes(t *testing.T) {
	wantValues(t, func(f *fixture) {
		f.write("cookbooks/t/libraries/thing.rb", `class Late < Chef::Resource
  provides(:thing, os: 'linux') { |node| node['late'] }
end
class Linux < Chef::Resource
  provides :thing, os: 'linux'
end
class Any < Chef::Resource
  provides :thing
end
class First < Chef::Provider
  provides :thing
end
class Picky < Chef::Provider
  provides :thing
  def self.provides?(_node, resource)
    resource.name == 'picked'
  end
end`)
	}, map[string]string{
		`thing('a').class`: `"Linux"`,
		`node.default['late'] = true; thing('a').class`:                                     `"Late"`,
		`%w[a picked].map { |name| thing(name).provider_for_action(:nothing).class }`:       `["First","Picky"]`,
		`Chef.set_provider_priority_array(:thing, [First]); thing('picked').provider_class`: `"First"`,
	})
}

func TestActionsAccumulateIntoOneDelayedResource(t *testing.T) {
	f := newFixture(t, `t_line 'a'
t_line 'b'
delete_resource(:file, file('OUT/never').name)
ruby_block('early') { block { raise 'written too soon' if ::File.exist?('OUT/lines') } }`)
	f.write("cookbooks/t/resources/line.rb", strings.ReplaceAll(`action :add do
  with_run_context :root do
    edit_resource(:file, 'OUT/lines') do |new_resource|
      content "#{content}#{new_resource.name}"
      action :nothing
      delayed_action :create
    end
  end
end`, "OUT", f.path("out")))
	if changed := f.succeed().Report.Changed; len(changed) != 2 {
		t.Errorf("got the changes %v, want the block and one file", changed)
	}
	f.wantFile("out/lines", "ab")
}

// Libraries such as Poise converge resources in a copy of the run context, and hand delayed actions to the original.
func TestALibraryRunsAContextOfItsOwn(t *testing.T) {
	f := newFixture(t, `execute('echo delayed >>OUT/order') { action :nothing }
nest('echo inner >>OUT/order') { action :run }
execute 'echo last >>OUT/order'`)
	f.write("cookbooks/t/libraries/nest.rb", `class Chef::Resource::Nest < Chef::Resource
  actions :run
end
class Deferring < Chef::Runner
  def run_delayed_notifications(_error)
    delayed_actions.each { |notification| Chef.run_context.add_delayed_action(notification) }
  end
end
class Chef::Provider::Nest < Chef::Provider
  def action_run
    outer = run_context.resource_collection
    @run_context = run_context.dup.tap(&:initialize_child_state)
    inner = execute(new_resource.name) { notifies :run, outer[0] }
    Deferring.new(run_context).converge
    outer.insert(inner).iterator.skip_forward
  end
end`)
	f.succeed()
	f.wantFile("out/order", "inner\nlast\ndelayed\n")
}

func TestWhatLibrariesAskOfChef(t *testing.T) {
	wantValues(t, func(f *fixture) {
		f.write("cookbooks/t/files/lib/chef/extra.rb", "class Chef; EXTRA = 1; end")
		f.write("cookbooks/t/templates/default/a.erb", "<%= @a %><%= render 'b.erb' %>")
		f.write("cookbooks/t/templates/default/b.erb", "!")
	}, map[string]string{
		`$LOAD_PATH << "#{run_context.cookbook_collection['t'].root_dir}/files/lib"; require 'chef/extra'; Chef::EXTRA`:      `1`,
		`%w[chef/mash chef/constants chef/mixin/powershell_out ohai].all? { |feature| require feature }`:                     `true`,
		`begin; require 'chef/knife'; rescue LoadError; $!.message; end`:                                                     `"Muster does not provide chef/knife, and no installed gem has it"`,
		`Gem::Specification.find_by_name('chef').version`:                                                                    `"12.22.6"`,
		`run_context.cookbook_collection.map { |name, book| [name, book.segment_filenames(:templates).size] }`:               `[["t",2]]`,
		`r = log('a') { only_if { false } }; [r.should_skip?(:write), log('b').should_skip?(:write)]`:                        `[true,false]`,
		`Chef::Provider::Service::Init::Debian`:                                                                              `"Chef::Provider::Service::Debian"`,
		`Chef::Provider::Package::Yum::YumCache.instance.reload; build_resource(:package, 'a').provider_class`:               `"Chef::Provider::HostPackage"`,
		`begin; data_bag_item('a', 'b'); rescue Net::HTTPServerException, Chef::Exceptions::InvalidDataBagPath; 'none'; end`: `"none"`,
		`Chef::Config[:solo]`: `false`,
		`Chef::Config[:role_path] = 'OUT'; File.write('OUT/web.rb', "run_list 'a', 't'"); (node.run_list << 'role[web]').expand('_default').to_a`: `[["t","a"],["web"]]`,
		`Chef::VersionConstraint::Platform.new('>= 7').include?('7.2')`:                                                                           `true`,
		`File.write('OUT/a', 'a'); Chef::Digester.checksum_for_file('OUT/a')[0, 8]`:                                                               `"ca978112"`,
		`finder = Chef::Provider::TemplateFinder.new(run_context, 't', node)
Chef::Mixin::Template::TemplateContext.new(a: 1, template_finder: finder).render_template(finder.find('a.erb'))`: `"1!"`,
	})
}

func TestWhatMusterLacksFailsByNameOnlyWhenItActs(t *testing.T) {
	f := newFixture(t, `powershell_script('a') { code 'dir'; only_if { platform?('windows') } }
windows_service('b') { action :nothing }
breakpoint 'c'`)
	f.succeed()
	for recipe, want := range map[string]string{
		"\nregistry_key('a') { values [] }":                                        "default.rb:2: registry_key[a]: Muster does not support registry_key: it is only for Windows",
		"route('10.0.0.0/8') { gateway '10.0.0.1' }":                               "Muster does not support route: run ip with execute",
		"extend Chef::Mixin::PowershellOut; powershell_out!('dir')":                "default.rb:1: Muster does not support powershell_out!",
		"extend Chef::Mixin::HomebrewUser; find_homebrew_uid":                      "find_homebrew_uid: it is only for macOS",
		"service('a') { provider Chef::Provider::Service::Macosx; action :start }": "does not support Chef::Provider::Service::Macosx",
		"Class.new(Chef::Resource::WindowsPackage).new('a').run_action(:install)":  "does not support windows_package",
		"Chef::REST.new('http://a')":                                               "Muster does not provide Chef::REST",
		"Chef.event_handler { on(:audit_phase_start) {} }":                         "does not announce the event audit_phase_start",
	} {
		f.recipe(recipe)
		f.wantFailure(want)
	}
}

func TestEventHandlersHearTheRun(t *testing.T) {
	f := newFixture(t, `Chef.event_handler do
  %i[resource_updated resource_skipped resource_failed run_failed run_completed].each do |event|
    on(event) { |subject| ::File.write('OUT/events', "#{event} #{subject}\n", mode: 'a') }
  end
end
log 'a'
log('b') { not_if { true } }
ruby_block('c') { block { raise 'no' } }`)
	f.wantFailure("ruby_block[c]: no")
	f.wantFile("out/events", "resource_updated log[a]\nresource_skipped log[b]\nresource_failed ruby_block[c]\nrun_failed no\n")
}

// The items are sealed here with OpenSSL, as Chef's documentation of the three formats describes.
func TestEncryptedDataBagItemsAreDecrypted(t *testing.T) {
	f := newFixture(t, `item = (1..3).map do |version|
  cipher = OpenSSL::Cipher.new(version == 3 ? 'aes-256-gcm' : 'aes-256-cbc').encrypt
  cipher.key = Digest::SHA256.digest('sesame')
  sealed = { version: version, iv: [cipher.random_iv].pack('m') }
  sealed[:encrypted_data] = [cipher.update(%({"json_wrapper": "word#{version}"})) + cipher.final].pack('m')
  sealed[:hmac] = [OpenSSL::HMAC.digest('SHA256', 'sesame', sealed[:encrypted_data])].pack('m') if version == 2
  sealed[:auth_tag] = [cipher.auth_tag].pack('m') if version == 3
  ["v#{version}", sealed]
end
::File.write("#{Chef::Config[:data_bag_path]}/vault/db.json", item.to_h.merge(id: 'db').to_json)
Chef::Config[:encrypted_data_bag_secret] = 'OUT/secret'
::File.write('OUT/plain', data_bag_item('vault', 'db').to_hash.values.join(' '))
Chef::EncryptedDataBagItem.load('vault', 'db', 'wrong')`)
	f.write("bags/vault/db.json", "")
	f.write("out/secret", "sesame\n")
	f.wantFailure("v1 of the item db cannot be decrypted")
	f.wantFile("out/plain", "word1 word2 word3 db")
}

func TestAResourceThatHoldsOthersStillReachesItsAction(t *testing.T) {
	f := newFixture(t, `t_outer 'OUT/a'`)
	f.write("cookbooks/t/resources/outer.rb", `load_current_value {}
action(:run) { t_holder('h') { file(new_resource.name) { content 'held' } } }`)
	f.write("cookbooks/t/resources/holder.rb", "include Chef::DSL::Recipe\naction(:run) {}")
	f.succeed()
	f.wantFile("out/a", "held")
}

func TestJSONFileHandlerWritesTheReport(t *testing.T) {
	f := newFixture(t, `require 'chef/handler/json_file'
Chef::Config[:report_handlers] << Chef::Handler::JsonFile.new(path: 'OUT/reports')
Chef::Client.when_run_completes_successfully do
  report = JSON.parse(File.read(Dir['OUT/reports/*.json'].first))
  File.write('OUT/seen', [report['success'], report['updated_resources'], report['node']['os']].join(' '))
end
log 'a'`)
	f.succeed()
	f.wantFile("out/seen", "true log[a] linux")
}

func TestSelinuxHelpersRunTheHostsTools(t *testing.T) {
	f := newFixture(t, `ENV['PATH'] = 'OUT'
%w[selinuxenabled restorecon].each { |name| File.write("OUT/#{name}", "#!/bin/sh\necho #{name} $* >>OUT/calls", perm: 0o755) }
extend Chef::Util::Selinux
restore_security_context('/srv/a', true) if selinux_enabled?`)
	f.succeed()
	f.wantFile("out/calls", "selinuxenabled\nrestorecon -R /srv/a\n")
}
