package engine

import "testing"

func TestIdiomsOfChefsRubyStillWork(t *testing.T) {
	wantValues(t, func(f *fixture) {
		f.write("out/a.yml", "a: &x [1]\nb: *x\non_day: 2017-01-02\n")
		f.write("cookbooks/t/libraries/old.rb", `module Old
  def self.pair(first, second: 0)
    [first, second]
  end
  def self.frame
    caller.first
  end
end`)
		f.write("cookbooks/t/definitions/wait.rb", "define(:wait) { params[:timeout] }")
	}, map[string]string{
		`YAML.load(File.read('OUT/a.yml'))`:                                                              `{"a":[1],"b":[1],"on_day":"2017-01-02"}`,
		`YAML.load_file('OUT/a.yml')['on_day'].class`:                                                    `"Date"`,
		`YAML.safe_load(File.read('OUT/a.yml'), [Date], [], true)['b']`:                                  `[1]`,
		`YAML.safe_load(File.read('OUT/a.yml')) rescue 'refused'`:                                        `"refused"`,
		`open('OUT/b', 'w', perm: 0o600) { |file| file << 'b' }; File.stat('OUT/b').mode & 0o77`:         `0`,
		`timeout(0.01) { sleep } rescue $!.class`:                                                        `"Timeout::Error"`,
		`wait('a') { timeout 5 }`:                                                                        `5`,
		`[{ a: 1 }.index(1), TRUE]`:                                                                      `["a",true]`,
		`options = { mode: 0o700 }; FileUtils.mkdir_p('OUT/d', options); File.stat('OUT/d').mode & 0o77`: `0`,
		`extend FileUtils; rm('OUT/none', { force: true }); 'done'`:                                      `"done"`,
		`ERB.new("<% if true -%>\na<% end %>", nil, '-').result`:                                         `"a"`,
		`CGI.parse('a=1&a=2+3')`:                                                                         `{"a":["1","2 3"]}`,
		`Pathname.new('OUT').find.map { |path| path.basename.to_s }.grep(/yml/)`:                         `["a.yml"]`,
		`OpenSSL::Digest::Digest.new('sha256').name`:                                                     `"SHA256"`,
		`options = { second: 2 }; [Old.pair(1, options), Old.pair({ second: 2 })]`:                       `[[1,2],[{"second":2},0]]`,
		"Old.frame[/default.rb:1:in `/]":                                                                 "\"default.rb:1:in `\"",
	})
}
