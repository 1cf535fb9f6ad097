package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"muster/shared/protocol"
)

func TestReportSaysWhatChangedAndWhyRunChangesNothing(t *testing.T) {
	f := newFixture(t, "\nfile('conf') { path 'OUT/a'; content \"new\\n\"; mode '0600' }\ndirectory 'OUT'")
	f.write("out/a", "old\n")
	path := f.path("out/a")
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	want := protocol.Report{Format: 1, Total: 2, Changed: []protocol.ChangedResource{{
		Resource: "file[conf]", Action: "create", File: "t/recipes/default.rb", Line: 2,
		Changes: []string{"replace the content of " + path, "change mode from 0644 to 0600"},
		Diff:    fmt.Sprintf("--- %s\n+++ %[1]s\n@@ -1 +1 @@\n-old\n+new\n", path),
	}}}
	for _, step := range []struct {
		whyRun  bool
		content string
	}{{true, "old\n"}, {false, "new\n"}} {
		f.WhyRun = step.whyRun
		result := f.succeed()
		if diff := cmp.Diff(want, result.Report, cmpopts.IgnoreFields(protocol.ChangedResource{}, "Seconds")); diff != "" {
			t.Error(diff)
		}
		if (result.Node == nil) != step.whyRun {
			t.Errorf("why-run %v saved the node %s", step.whyRun, result.Node)
		}
		f.wantFile("out/a", step.content)
	}
	if again := f.succeed(); len(again.Report.Changed) != 0 {
		t.Errorf("a second run changed %v", again.Report.Changed)
	}
}

func TestSavedNodeHoldsOnlyWhatCookbooksSet(t *testing.T) {
	f := newFixture(t, `node.set[:db][:runs] = (node[:db][:runs] || 0) + 1
node.normal[:tokens] << 'added' if node[:tokens]
node.default[:passing] = 1
puts "#{node.name} #{node[:hostname]} #{node[:db][:password].inspect}"`)
	f.NodeName, f.JSON = "web1", []byte(`{"db": {"password": "hunter2"}, "tokens": ["hunter2"]}`)
	f.SavedNode = f.succeed().Node
	f.wantLog(`web1 web1 "hunter2"`)
	f.JSON = nil
	const want = `{"format":1,"name":"web1","run_list":["recipe[t]"],"normal":{"db":{"runs":2}}}`
	if got := string(f.succeed().Node); got != want {
		t.Errorf("saved %s, want %s", got, want)
	}
	f.wantLog("web1 web1 nil")
}

func TestSearch(t *testing.T) {
	queries := map[string]string{
		"*:*":                                    "a,b,c",
		"self:true":                              "b",
		"role:web":                               "a,b",
		"role:web AND NOT self:true":             "a",
		"role:web NOT self:true":                 "a",
		"-role:web":                              "c",
		"self:true OR hostname:db*":              "b,c",
		"hostname:web? AND (role:lb OR role:db)": "a",
		`hostname:"db 1"`:                        "c",
		"os_name:ubuntu":                         "c",
		"absent:*":                               "",
	}
	recipe := `search(:hosts, 'self:true') { |item| puts "block #{item[:id]} #{item['hostname']}" }
puts "bag #{data_bag('hosts').join} #{data_bag_item(:hosts, 'c')[:os][:name]} #{search(:absent).size}"
puts "nodes #{search(:node, 'role:web').map { |n| "#{n.name}=#{n[:private_ip]}/#{n['role'].size}" }.join(' ')}"` + "\n"
	for query := range queries {
		recipe += fmt.Sprintf("puts '%s => ' + search('hosts', '%[1]s').map(&:id).join(',')\n", query)
	}
	for _, dialect := range []int{11, 12} {
		f := newFixture(t, recipe)
		f.Dialect = dialect
		f.write("bags/hosts/3.json", `{"id": "a", "hostname": "web1", "role": ["web", "lb"], "self": false}`)
		f.write("bags/hosts/2.json", `{"id": "b", "hostname": "web2", "role": ["web"], "self": true}`)
		f.write("bags/hosts/1.json", `{"id": "c", "hostname": "db 1", "os": {"name": "ubuntu"}}`)
		f.JSON = []byte(`{"opsworks": {"layers": {"lb": {"instances": {"z": {"private_ip": "10.0.0.2"}, "x": {}}},
			"web": {"instances": {"z": {"private_ip": "10.0.0.2"}, "y": {"private_ip": "10.0.0.1"}}}}}}`)
		f.succeed()
		f.wantLog("block b web2\nbag abc ubuntu 0\nnodes y=10.0.0.1/1 z=10.0.0.2/2\n")
		for query, ids := range queries {
			f.wantLog("\n" + query + " => " + ids + "\n")
		}
	}
}

func TestDaemonOutlivesTheRunAndHoldsNoEngineDescriptor(t *testing.T) {
	// It writes to its standard output only after the run has ended, and ends with the temporary folder.
	const daemon = `(while [ -d OUT ] && [ ! -e OUT/go ]; do sleep 0.02; done; echo late; echo later; ` +
		`[ -e /dev/fd/3 ] || [ -e /dev/fd/4 ] || touch OUT/alive) &`
	for _, recipe := range []string{"execute '" + daemon + "'", "system '" + daemon + "'"} {
		f := newFixture(t, recipe)
		f.succeed()
		f.write("out/go", "")
		for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(f.path("out/alive")); err == nil {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("the daemon died, or holds descriptor 3 or 4: %s", recipe)
			}
		}
	}
}

func TestFilesAreReplacedWholeAndBackedUp(t *testing.T) {
	f := newFixture(t, `file('OUT/link') { content node[:text]; backup 2 }`)
	f.write("out/a", "0")
	if err := os.Symlink("a", f.path("out/link")); err != nil {
		t.Fatal(err)
	}
	if err := os.Link(f.path("out/a"), f.path("out/first-inode")); err != nil {
		t.Fatal(err)
	}
	for i := range 3 {
		f.JSON = fmt.Appendf(nil, `{"text": "%d"}`, i+1)
		f.succeed()
	}
	f.wantFile("out/a", "3")
	f.wantFile("out/first-inode", "0")
	backups, _ := filepath.Glob(f.path("backup") + "/" + strings.Repeat("*/", strings.Count(f.root, "/")) + "out/a.chef-*")
	if len(backups) != 2 {
		t.Fatalf("kept the backups %v, want two", backups)
	}
	f.wantFile(strings.TrimPrefix(backups[0], f.root), "1")
}

func TestBytesSurviveAndTemplatesLoseCRLF(t *testing.T) {
	f := newFixture(t, "\ufefffile('OUT/binary') { content \"\\xff\\0é\" }\r\ntemplate('OUT/text') { variables :word => 'é' }\r\n")
	f.write("cookbooks/t/templates/default/text.erb", "caf\xe9 ü <%= @word %>\r\n<% if true %>\r\nend\r\n<% end %>\r\n")
	f.write("cookbooks/t/attributes/._default.rb", "\x00\x05 not Ruby")
	f.succeed()
	f.wantFile("out/binary", "\xff\x00é")
	f.wantFile("out/text", "caf\xe9 ü é\nend\n")
}

func TestLogKeepsTheOrderOfEvents(t *testing.T) {
	f := newFixture(t, `print 'compiling'
execute('e') { command 'echo from the command >&2' }
ruby_block('b') { block { Chef::Log.warn 'from the block' } }`)
	f.succeed()
	untimed := regexp.MustCompile(`  took .*\n`).ReplaceAllString(f.log.String(), "")
	f.log.Reset()
	f.log.WriteString(untimed)
	f.wantLog("compiling\n* execute[e] run\n  - run echo from the command >&2\nfrom the command\n" +
		"* ruby_block[b] run\n  - run the block\nWARN: from the block\nRun complete")
}

func TestCostlyThingsLoadWhenUsed(t *testing.T) {
	f := newFixture(t, `puts "early #{$LOADED_FEATURES.grep(/rubygems|fileutils|psych/)}"
node.default[:a][:list] = [1]
puts node[:a].to_yaml, FileUtils.name, File.exists?('/'), Gem::Version.new('1.10') > Gem::Version.new('1.9')
puts node[:cpu][:total] > 0, node.memory.total[-2..-1], node[:etc][:passwd][:root][:uid]`)
	f.succeed()
	f.wantLog("early []\n---\nlist:\n- 1\nFileUtils\ntrue\ntrue\ntrue\nkB\n0\n")
}

func TestEveryEmbeddedFileLoads(t *testing.T) {
	features, err := rubyFeatures()
	if err != nil {
		t.Fatal(err)
	}
	// Each file loads in one dialect or both, since a dialect has only its own resources.
	recipe := fmt.Sprintf(`features = %%w[%s]
lacking = features.select { |feature| Muster::Catalogue.lacking.include?(feature[%%r{\Achef/(?:resource|provider)/(\w+)}, 1]) }
puts lacking.size + (features - lacking).count { |feature| require feature }`, strings.Join(features, " "))
	for name, start := range map[string]func(*testing.T) *fixture{
		"12": func(t *testing.T) *fixture { return newFixture(t, recipe) },
		"18": func(t *testing.T) *fixture { return newFixture18(t, recipe) },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.succeed()
			f.wantLog(fmt.Sprintf("%d\nRun complete", len(features)))
		})
	}
}

// A library that is required by one of its parts must not trip over the engine's autoloading of the whole.
func TestStandardLibrariesLoadInAnyOrder(t *testing.T) {
	for library, use := range map[string]string{
		"net/protocol": "Net::HTTP", "net/https": "Net::HTTP", "open-uri": "URI('http://a').host", "digest/md5": "Digest::MD5.hexdigest('')",
		"digest/sha2": "Digest::SHA256", "psych": "YAML.dump(1)", "time": "Time.parse('2020-01-01').iso8601", "tmpdir": "Dir.tmpdir",
		"resolv": "Socket", "openssl": "OpenSSL::Digest", "cgi/util": "ERB.new('').result", "erb": "ERB", "pp": "StringIO",
		"securerandom": "SecureRandom.hex", "base64": "Base64.encode64('')", "json": "1.to_yaml + 'a b'.shellescape + Dir.tmpdir + Time.now.iso8601",
		"rubygems": "Gem::Version.new('1')", "rubygems/version": "Gem::Version.new('1')", "date": "DateTime.now",
		"etc": "begin; gem 'no-such-gem'; rescue Gem::LoadError => e; e; end",
	} {
		t.Run(library, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, fmt.Sprintf("require '%s'\nputs !(%s).nil?", library, use))
			f.succeed()
			f.wantLog("true\nRun complete")
		})
	}
}

func TestBytecodeIsKeptOnlyInAPrivateFolderAndADamagedCopyIsHarmless(t *testing.T) {
	f := newFixture(t, "file('OUT/ruby') { content RUBY_VERSION[0] }\nfile 'OUT/none/a'")
	f.BytecodePath = f.path("bytecode")
	run := func() (kept []string) {
		t.Helper()
		if result, _ := f.run(); result.Report.Failure == nil || result.Report.Failure.Line != 2 {
			t.Fatalf("the run went otherwise:\n%s", &f.log)
		}
		kept, _ = filepath.Glob(f.BytecodePath + "/*")
		return kept
	}
	kept := run()
	if major, _ := os.ReadFile(f.path("out/ruby")); len(kept) != 1 && string(major) != "2" {
		t.Fatalf("kept %v", kept)
	}
	run()
	for _, path := range kept {
		f.write("bytecode/"+filepath.Base(path), "torn")
	}
	run()
	f.BytecodePath = f.path("out/open")
	if err := errors.Join(os.Mkdir(f.BytecodePath, 0o700), os.Chmod(f.BytecodePath, 0o777)); err != nil {
		t.Fatal(err)
	}
	if kept := run(); len(kept) > 0 {
		t.Errorf("kept %v where anyone can write", kept)
	}
}
