package engine

import (
	"os"
	"testing"
)

func TestBytesThatAreNotUTF8ReachTheHost(t *testing.T) {
	f := newFixture(t, `name = "caf\xE9"
Dir.glob('OUT/old/*').each { |path| file(path) { action :delete } }
directory "OUT/#{name}"
file("OUT/#{name}/a") { content name; notifies :run, "execute[echo #{name} >told]" }
file("OUT/\u{10FFE9}") { content "\u{10FFE9}" }
link('OUT/link') { to "#{name}/a" }
execute("echo #{name} >told") { cwd "OUT/#{name}"; action :nothing }
execute('list') { command ['cp', "OUT/#{name}/a", 'OUT/copy']; only_if "test -d OUT/#{name}" }
bash('env') { code "echo $WORD #{name} | tee OUT/env"; environment 'WORD' => name }
template('OUT/rendered') { source 'a.erb'; variables(word: name.b) }
log name
edit = Chef::Util::FileEdit.new('OUT/edited')
edit.search_file_replace(/old/, 'néw')
edit.write_file`)
	f.write("out/old/\xff.log", "")
	f.write("out/edited", "\xe9 old\n")
	f.write("cookbooks/t/libraries/\xe9.txt", "")
	f.write("cookbooks/t/templates/default/a.erb", "é <%= @word %>")
	f.succeed()
	for name, want := range map[string]string{
		"caf\xe9/told": "caf\xe9\n", "link": "caf\xe9", "copy": "caf\xe9", "env": "caf\xe9 caf\xe9\n", "\U0010FFE9": "\U0010FFE9",
		"rendered": "é caf\xe9", "edited": "\xe9 néw\n",
	} {
		f.wantFile("out/"+name, want)
	}
	if left, err := os.ReadDir(f.path("out/old")); err != nil || len(left) != 0 {
		t.Errorf("the folder still holds %v (%v)", left, err)
	}
}

func TestAttributesKeepTheirBytesBetweenRuns(t *testing.T) {
	f := newFixture(t, `node.normal["k\xE9"] = ["\xFF", "é"]`)
	f.SavedNode = f.succeed().Node
	f.recipe(`::File.binwrite('OUT/a', node["k\xE9"].join)`)
	f.succeed()
	f.wantFile("out/a", "\xffé")
}

func TestRecipesReadBytesFromCommandsAndJSON(t *testing.T) {
	wantValues(t, func(f *fixture) {
		f.JSON = []byte("{\"word\": \"caf\xe9\"}")
		f.write("bags/people/ann.json", "{\"id\": \"ann\", \"town\": \"Gen\xe8ve\"}")
	}, map[string]string{
		`shell_out!("printf '\xE9 12'").stdout[/\d+/]`:                                      `"12"`,
		`node['word'].bytes.last`:                                                           `233`,
		`search(:people, 'town:Gen*').map(&:id)`:                                            `["ann"]`,
		`execute("\xE9".b) { command "echo \u00E9; false"; ignore_failure true }.name.size`: `1`,
	})
}

func TestAFailureIsPlacedDespiteItsBytes(t *testing.T) {
	for _, recipe := range []string{
		`file "OUT/no/caf\xE9"`, `execute "printf 'caf\xE9'; false"`, `ruby_block("caf\xE9") { block { raise "é\xE9" } }`,
		`log("é") { notifies :run, "execute[\xE9]" }`, `shell_out!("printf '\xE9'; false")`,
	} {
		newFixture(t, recipe).wantFailure("t/recipes/default.rb:1: ")
	}
}
