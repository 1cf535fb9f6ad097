package engine

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestFailureNamesItsPlace(t *testing.T) {
	const recipe = "t/recipes/default.rb"
	for name, c := range map[string]struct {
		recipe, message, resource, file string
		line                            int
	}{
		"raise":            {"\nraise 'my words'", "my words", "", recipe, 2},
		"syntax":           {"a = 1\nb = )\n", "SyntaxError", "", recipe, 2},
		"nil attribute":    {"\n\nnode[:a][:b]", "for nil", "", recipe, 3},
		"unknown resource": {"\nfrobnicate 'x'", "frobnicate is not a resource", "", recipe, 2},
		"unknown property": {"log 'x' do\n  colour 'red'\nend", "colour is not a property of log", "log[x]", recipe, 2},
		"unknown action":   {"log 'x' do\n  action :shout\nend", "no action shout", "log[x]", recipe, 2},
		"bad mode":         {"file 'x' do\n  mode 'rwx'\nend", "mode must be octal", "file[x]", recipe, 2},
		"unknown owner":    {"\nfile('x') { path 'OUT/x'; owner 'no-such-user' }", `no user "no-such-user"`, "file[x]", recipe, 2},
		"missing recipe":   {"\ninclude_recipe 't::gone'", "the recipe t::gone is not in the cookbooks", "", recipe, 2},
		"missing cookbook": {"include_recipe 'gone::a'", "the recipe gone::a needs the cookbook gone", "", recipe, 1},
		"missing target":   {"log 'x' do\n  notifies :run, 'execute[y]'\nend", "execute[y]", "log[x]", recipe, 2},
		"missing template": {"\ntemplate('x') { path 'OUT/x' }", "templates/default/x.erb", "template[x]", recipe, 2},
		"template":         {"template('bad') { path 'OUT/x' }", "in the template", "template[bad]", "t/templates/default/bad.erb", 4},
		"block":            {"ruby_block 'b' do\n  block { raise 'no' }\nend", "no", "ruby_block[b]", recipe, 2},
		"command":          {"\nexecute('e') { command 'echo why; exit 3' }", "status 3, and returns accepts [0]\nIts output ended:\nwhy", "execute[e]", recipe, 2},
		"timeout":          {"execute('e') { command 'sleep 600'; timeout 0.05 }", "raise its timeout", "execute[e]", recipe, 1},
		"patched provider": {"class Chef::Provider::File\n  def action_create; end\nend", "cannot redefine action_create", "", recipe, 2},
		"missing library":  {"require 'no/such/library'", "no/such/library", "", recipe, 1},
		"bad query":        {"search(:node, 'a:b AND')", "ends too soon", "", recipe, 1},
		"exit":             {"exit 0", "called exit", "", recipe, 1},
		"exit!":            {"exit!(0)", "exited with status 0", "", "", 0},
		"SIGKILL":          {"Process.kill(:KILL, $$); sleep", "SIGKILL", "", "", 0},
		"SIGTERM":          {"Process.kill(:TERM, $$); sleep", "SIGTERM", "", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, c.recipe)
			f.write("cookbooks/t/templates/default/bad.erb", "<% if true -%>\n<%# a\ncomment %>\n<%= raise 'in the template' %>\n<% end %>")
			result, err := f.run()
			got := result.Report.Failure
			if err == nil || got == nil || result.Node != nil {
				t.Fatalf("got error %v, failure %v and node %s", err, got, result.Node)
			}
			if !strings.Contains(got.Message, c.message) || got.Resource != c.resource || got.File != c.file || got.Line != c.line {
				t.Errorf("got %+v, want %q from %q at %s:%d", *got, c.message, c.resource, c.file, c.line)
			}
		})
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"line 2":            func(o *Options) { o.JSON = []byte("{\n,}") },
		"must be an object": func(o *Options) { o.JSON = []byte("[]") },
		"format 2":          func(o *Options) { o.SavedNode = []byte(`{"format":2}`) },
		"dialect 13":        func(o *Options) { o.Dialect = 13 },
		"t::absent":         func(o *Options) { o.RunList = []string{"recipe[t::absent]"} },
		"starting Ruby":     func(o *Options) { o.Ruby = "/no/such/ruby" },
	} {
		f := newFixture(t, "")
		change(&f.Options)
		if result, err := f.run(); err == nil || !strings.Contains(result.Report.Failure.Message, want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	for _, recipe := range []string{
		`file('OUT/a') { content node[:key]; sensitive true }`,
		`execute("echo #{node[:key]}; false") { sensitive true }`,
		`bash('b') { code "echo #{node[:key]} >&2; false"; sensitive true }`,
		`log(node[:key]) { sensitive true }`,
		`ruby_block('r') { block { Integer(node[:key]) }; sensitive true }`,
		`node[:key].no_such_method`,
		`node.to_hash.select { |key, _| key == 'key' }.no_such_method`,
		`file('OUT/a') { content [node[:key]] }`,
	} {
		f := newFixture(t, recipe)
		f.JSON = []byte(`{"key": "hunter2"}`)
		result, _ := f.run()
		if len(result.Report.Changed) == 0 && result.Report.Failure == nil {
			t.Errorf("%s did nothing", recipe)
		}
		report, err := json.Marshal(result.Report)
		if shown := f.log.String() + string(report) + string(result.Node); err != nil || strings.Contains(shown, "hunter2") {
			t.Errorf("%s shows its secret (%v):\n%s", recipe, err, shown)
		}
	}
}

type writerFunc func([]byte)

func (w writerFunc) Write(data []byte) (int, error) { w(data); return len(data), nil }

func TestCancellingStopsTheRunningCommand(t *testing.T) {
	f := newFixture(t, `execute 'echo $((6 * 7))-started; sleep 600'`)
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	f.Output = writerFunc(func(data []byte) {
		if strings.Contains(string(data), "42-started") {
			cancel(errors.New("pre-empted"))
		}
	})
	if _, err := Run(ctx, f.Options); err == nil || !strings.Contains(err.Error(), "interrupted: pre-empted") {
		t.Errorf("got %v", err)
	}
}
