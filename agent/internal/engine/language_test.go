package engine

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func TestExpressionsHaveChefsValues(t *testing.T) {
	for expression, want := range map[string]string{
		`URI.escape('a b/c') + URI.decode('%41')`:                                                              "a%20b/cA",
		`[1.is_a?(Fixnum), File.exists?('/'), 'a'.untaint]`:                                                    `[true, true, "a"]`,
		`URI('http://a/b').path + Pathname('/c').to_s`:                                                         "/b/c",
		`%w[5.9 6.0 6.10 7.0].select { |v| Chef::VersionConstraint.new('~> 6.0').include?(v) }`:                `["6.0", "6.10"]`,
		`Chef::VersionConstraint.new('~> 6.0.1').include?('6.1.0')`:                                            "false",
		`Chef::Version.new('1.10') > Chef::Version.new('1.9.9')`:                                               "true",
		`Chef::JSONCompat.parse(Chef::JSONCompat.to_json_pretty(a: 1))['a']`:                                   "1",
		`shell_out!('cat; echo $A', input: 'x' * 200_000, env: { 'A' => 'b' }).stdout.size`:                    "200002",
		`shell_out('echo', '$A;').stdout`:                                                                      "$A;\n",
		`shell_out!('echo no >&2; exit 3', returns: [3]).stderr`:                                               "no\n",
		`shell_out!('false') rescue $!.class`:                                                                  "Mixlib::ShellOut::ShellCommandFailed",
		`Chef::Mixin::Command.output_of_command('echo a', {})[1]`:                                              "a\n",
		`require 'chef/provider/template'; require 'chef/provider/link'`:                                       "true",
		`require 'mkmf'; [find_executable('sh').end_with?('/sh'), find_executable('no-such')]`:                 "[true, nil]",
		`Erubis::Eruby.new('<%= @a %>').evaluate(a: 1) + Erubis::Eruby.new('<%= b %>').result(b: 2)`:           "12",
		`node.default[:a] = 1; [node.attributes.attribute?(:a), node.attributes.a]`:                            "[true, 1]",
		`node.default[:a] = 1; [node.include?(:a), node.select { |k, _| k == 'a' }, node.to_h['a']].to_json`:   `[true,{"a":1},1]`,
		`node.consume_attributes('a' => { 'b' => 1 }); node.combined_default['a'].inspect + node[:a][:b].to_s`: "nil1",
		`node.chef_environment = 'qa'; [Chef::Node.load(node.name).environment, node.to_hash['recipe']]`:       `["qa", ["t"]]`,
		`file('/a') { mode '0600'; action :nothing }.to_text`:                                                  "file(\"/a\") do\n  mode \"0600\"\nend\n",
		`run_context.cookbook_collection['t'].manifest['recipes'].map { |file| file['path'] }`:                 `["recipes/default.rb"]`,
		`Muster::ShellText.word("1.0\n")`:                                                                      "1.0",
		`file('/a') { content 'a'; checksum '0000'; action :nothing }.run_action(:create) rescue $!.class`:     "Chef::Exceptions::ChecksumMismatch",
		`Chef::DataBagItem.new('id' => 'a')`:                                                                   "data_bag_item[a]",
		`log('a'); edit_resource(:log, 'a') { level :warn }; resources('log[a]').level`:                        "warn",
	} {
		t.Run(expression, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "")
			f.recipe(fmt.Sprintf("value = (%s)\n::File.write(::File.join(Chef::Config[:file_cache_path], 'v'), value.to_s)", expression))
			f.succeed()
			f.wantFile("cache/v", want)
		})
	}
}

func TestCustomResourceConvergesOnlyWhatDiffers(t *testing.T) {
	f := newFixture(t, `t_word('OUT/a') { text 'new' }`)
	f.write("cookbooks/t/resources/word.rb", `
property :path, String, name_property: true
property :text, String
load_current_value do
  current_value_does_not_exist! unless ::File.exist?(path)
  text ::File.read(path)
end
action(:write) { converge_if_changed { ::File.write(path, text) } }`)
	f.succeed()
	f.wantFile("out/a", "new")
	if changed := f.succeed().Report.Changed; len(changed) != 0 {
		t.Errorf("the second run changed %v", changed)
	}
	f.write("out/a", "old")
	f.WhyRun = true
	f.succeed()
	f.wantLog(`set text from "old" to "new"`)
	f.wantFile("out/a", "old")
	f.Dialect = 11
	if _, err := f.run(); err == nil || !strings.Contains(err.Error(), "came with Chef 12") {
		t.Errorf("in dialect 11, got %v", err)
	}
}

func TestLibraryClassesSubclassBuiltIns(t *testing.T) {
	f := newFixture(t, `stamped('OUT/a') { content 'a'; stamp 'b' }`)
	f.write("cookbooks/t/libraries/stamped.rb", `
class Chef::Resource::Stamped < Chef::Resource::File
  def stamp(value = nil)
    set_or_return(:stamp, value, kind_of: String)
  end
end
class StampProvider < Chef::Provider::File
  provides :stamped, os: 'linux'
  def action_create
    super
    ::File.write("#{new_resource.path}.stamp", new_resource.stamp)
  end
end
class OtherProvider < Chef::Provider
  provides :stamped, os: 'windows'
end`)
	if changed := f.succeed().Report.Changed; len(changed) != 1 {
		t.Errorf("got the changes %v, want one", changed)
	}
	f.wantFile("out/a", "a")
	f.wantFile("out/a.stamp", "b")
}

func TestPatchOfAGoProvidersInsidesIsWarnedOf(t *testing.T) {
	f := newFixture(t, "")
	f.write("cookbooks/t/libraries/patch.rb", `class Chef::Provider::Service::Debian < Chef::Provider::Service::Init
  def levels; end
end
class Chef::Provider::Package < Chef::Provider
  def patience; end
end`)
	f.succeed()
	f.wantLog("t/libraries/patch.rb:2: the patch of Chef::Provider::Service::Debian#levels has no effect")
	f.wantLog("t/libraries/patch.rb:5: the patch of Chef::Provider::Package#patience has no effect")
}

func TestBeforeNotifiesOnlyAheadOfAChange(t *testing.T) {
	f := newFixture(t, `execute('cat OUT/a >>OUT/seen') { action :nothing }
file('OUT/a') { content 'new'; notifies :run, 'execute[cat OUT/a >>OUT/seen]', :before }`)
	f.write("out/a", "old")
	if changed := f.succeed().Report.Changed; len(changed) != 2 {
		t.Errorf("got the changes %v, want two", changed)
	}
	f.succeed()
	f.wantFile("out/seen", "old")
	f.wantFile("out/a", "new")
}

func TestGuardInterpreterTakesTheScriptsSettings(t *testing.T) {
	f := newFixture(t, `%w[yes no].each do |word|
  bash(word) { code "echo #{word} >>ran"; cwd 'OUT'; environment 'A' => word; guard_interpreter :bash; only_if '[[ $A == y* ]]' }
end`)
	f.succeed()
	f.wantFile("out/ran", "yes\n")
}

func TestDefinitionParameterWithoutAValueIsTrue(t *testing.T) {
	f := newFixture(t, `switch('OUT/a') { on bare_word }`)
	f.write("cookbooks/t/definitions/switch.rb", `define(:switch) { file(params[:name]) { content params[:on] ? 'on' : 'off' } }`)
	f.succeed()
	f.wantFile("out/a", "on")
}

func TestOnlyDialect11SkipsADirectorysUnknownOwner(t *testing.T) {
	f := newFixture(t, `directory('OUT/d') { owner 'no-such-user' }`)
	if _, err := f.run(); err == nil {
		t.Error("dialect 12 accepted the owner")
	}
	f.Dialect = 11
	f.succeed()
	f.wantLog("its owner no-such-user is not on this host")
}

func TestCookbookFromWindowsOrMacOSRunsClean(t *testing.T) {
	windows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	f := newFixture(t, windows(`bash 'b' do
  code <<-SH
    echo #{words} >OUT/script
  SH
end
template('OUT/rendered') { source 'a.erb' }
cookbook_file('OUT/copied') { source 'a' }
`))
	f.write("cookbooks/t/metadata.rb", windows("name 't'\n"))
	f.write("cookbooks/t/libraries/a.rb", windows("def words\n  <<-TEXT.chomp(\"\\n\")\nclean\n  TEXT\nend\n"))
	f.write("cookbooks/t/templates/default/a.erb", windows("a\n<% if true %>\nb\n<% end %>\n"))
	f.write("cookbooks/t/files/default/a", windows("a\n"))
	for _, folder := range []string{"libraries", "libraries/deep", "attributes", "definitions", "resources", "providers"} {
		f.write("cookbooks/t/"+folder+"/._a.rb", "\x00\x05\x16\x07)")
	}
	f.succeed()
	f.wantFile("out/script", "clean\n")
	f.wantFile("out/rendered", "a\nb\n")
	f.wantFile("out/copied", windows("a\n"))
}

func TestExitAndAbortFailDespiteIgnoreFailure(t *testing.T) {
	for call, want := range map[string]string{"exit 0": "called exit, with status 0", "abort 'my reason'": "my reason"} {
		f := newFixture(t, "ruby_block('b') { block { "+call+" }; ignore_failure true }")
		if _, err := f.run(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", call, err, want)
		}
	}
}

func TestRebootWaitsForTheEndOfTheRun(t *testing.T) {
	f := newFixture(t, `ENV['PATH'] = 'OUT'
reboot('r') { action :request_reboot; reason 'why' }
file('OUT/calls') { content "file\n" }`)
	script := "#!/bin/sh\necho \"$@\" >>" + f.path("out/calls") + "\n"
	if err := os.WriteFile(f.path("out/shutdown"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	f.succeed()
	f.wantFile("out/calls", "file\n-r +1 why\n")
}

func TestRestClientSignsDownloadsAndRaises(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/a" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte(r.Header.Get("Signature")))
	}))
	defer server.Close()
	f := newFixture(t, strings.ReplaceAll(`require 'rest-client'
RestClient.add_before_execution_proc { |request, params| request['Signature'] = params[:method] }
FileUtils.mv(RestClient::Request.execute(method: 'GET', url: 'SERVER/a', raw_response: true).file.path, 'OUT/a')
begin
  RestClient.get('SERVER/b')
rescue RestClient::ResourceNotFound => e
  ::File.write('OUT/b', e.http_code)
end`, "SERVER", server.URL))
	f.succeed()
	f.wantFile("out/a", "GET")
	f.wantFile("out/b", "404")
}
