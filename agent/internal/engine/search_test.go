package engine

import (
	"testing"

	"muster/agent/internal/search"
)

func TestASearchSeesAnItemThatWasWrittenOver(t *testing.T) {
	f := newFixture(t, `home = "#{Chef::Config[:data_bag_path]}/apps"
look = -> { puts "> #{search(:apps, 'port:2').size} #{Chef::DataBag.load('apps')['a']['port']}" }
::File.utime(0, 0, home)
look.call
::File.write("#{home}/a.json", '{"port": 2}')
look.call
::File.rename(home, "#{home}.old")
Dir.mkdir(home)
::File.symlink("#{home}.old/a.json", "#{home}/a.json")
look.call
::File.write("#{home}.old/a.json", '{"port": 3}')
look.call`)
	f.write("bags/apps/a.json", `{"port": 1}`)
	f.succeed()
	f.wantSaid("0 1; 1 2; 1 2; 0 3")
}

func TestASearchDoesNotShowWhatARecipeDidToAnEarlierResult(t *testing.T) {
	f := newFixture(t, `found = -> { search(:node, '*:*').first }
[->(n) { n.override['port'] = 2 }, ->(n) { n.tag('b') }, ->(n) { n.run_list << 'role[b]' }, ->(n) { n.chef_environment('b') }].each do |change|
  change.call(found.call)
  n = found.call
  puts "> #{n['port']} #{n['tags'].join} #{n.run_list.to_a.size} #{n.chef_environment} #{n.equal?(found.call)}"
end`)
	f.Nodes = func() ([]search.Document, error) {
		head := map[string]any{"name": "web1", "chef_environment": "live"}
		return []search.Document{{Head: head, Text: []byte(`{"normal": {"port": 1, "tags": ["a"]}}`)}}, nil
	}
	f.succeed()
	f.wantSaid("1 a 0 live true; 1 a 0 live true; 1 a 0 live true; 1 a 0 live true")
}
