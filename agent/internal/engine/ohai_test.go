package engine

import "testing"

func TestOhaiRunsPluginsAfterThoseThatTheyNeed(t *testing.T) {
	f := newFixture(t, `Ohai::Config.ohai['plugin_path'] << 'OUT/plugins'
Ohai::Config[:hints_path] = ['OUT/hints']
ohai 'all'
file('OUT/seen') { content lazy { [node['app'], node['old'], node['languages'].keys, node['never']].to_json } }`)
	f.write("out/hints/shop.json", `{"tier": "gold"}`)
	f.write("out/plugins/a.rb", `Ohai.plugin(:App) do
  provides 'app'
  depends 'languages/shell'
  def tier
    hint?('shop')['tier']
  end
  collect_data(:default) { app 'wrong' }
  collect_data(:linux) { app Mash.new(os: os, shell: languages[:shell], tier: tier) }
end`)
	f.write("out/plugins/b.rb", `Ohai.plugin(:Shell) do
  provides 'languages/shell'
  collect_data { languages[:shell] = shell_out('echo sh').stdout.strip }
end
Ohai.plugin(:Never) do
  provides 'never'
  collect_data(:windows) { never true }
end`)
	f.write("out/plugins/c.rb", "Ohai.plugin(:Broken) { collect_data { raise 'no luck' } }")
	f.write("out/plugins/six.rb", "provides 'old'\nrequire_plugin 'os'\nold from('echo 6')")
	f.succeed()
	f.wantFile("out/seen", `[{"os":"linux","shell":"sh","tier":"gold"},"6",["ruby","shell"],null]`)
	f.wantLog("The Ohai plugin Broken failed")
}

func TestOhaiReloadsOnlyTheNamedFact(t *testing.T) {
	f := newFixture(t, `node.automatic['etc'] = node.automatic['os'] = 'stale'
ohai('accounts') { plugin 'passwd' }
file('OUT/seen') { content lazy { "#{node['etc']['passwd']['root']['uid']} #{node['os']}" } }
ohai('typo') { plugin 'absent' }`)
	f.wantFailure("ohai[typo]: there is no fact absent")
	f.wantFile("out/seen", "0 stale")
}

func TestPluginsOfTheConfigurationRunBeforeTheRecipes(t *testing.T) {
	f := newFixture(t, `::File.write('OUT/seen', "#{node['early']} #{::File.basename(Chef::Config[:config_file])} #{Chef::Config[:solo]}")`)
	f.ConfigFile = f.path("solo.rb")
	f.write("solo.rb", "ohai.plugin_path << '"+f.path("plugins")+"'")
	f.write("plugins/early.rb", "Ohai.plugin(:Early) { provides 'early'; collect_data { early 1 } }")
	f.succeed()
	f.wantFile("out/seen", "1 solo.rb true")
}
