package engine

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// queryServer answers each line, a query and a value in base64, with what the query makes of a document.
const queryServer = `
require 'json'
require './ruby/chef/exceptions'
require './ruby/muster/query'
$stdout.sync = true
$stdin.each_line do |line|
  query, value = JSON.parse(line).map { |text| text.to_s.unpack('m')[0].force_encoding('UTF-8') }
  begin
    puts Muster::Query.new(query).match?('name' => value, 'role' => %w[web db], 'app' => { 'port' => 80, 'none' => nil })
  rescue Chef::Exceptions::InvalidSearchQuery => e
    puts "refused: #{e.message.dump}"
  rescue Exception => e
    puts "crashed: #{e.class} #{e.message[0, 200].dump}"
  end
end
`

// startQueries gives one Ruby to all of a test's queries.
func startQueries(t testing.TB) (ask func(query, value string) string) {
	ruby, err := FindRuby()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.ReadFile("ruby/muster/query.rb"); err != nil { // which the test cache then watches
		t.Fatal(err)
	}
	cmd := exec.Command(ruby, "-W0", "-e", queryServer)
	cmd.Stderr = os.Stderr
	input, _ := cmd.StdinPipe() // these fail only after Start
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	answers := bufio.NewReader(output)
	return func(query, value string) string {
		_ = json.NewEncoder(input).Encode([][]byte{[]byte(query), []byte(value)}) // the answer tells
		answer, err := answers.ReadString('\n')
		if err != nil {
			return "crashed: " + err.Error()
		}
		return strings.TrimSpace(answer)
	}
}

func FuzzSearchQuery(f *testing.F) {
	for _, seed := range []string{
		"*:*", "role:web AND NOT name:a*", `(role:db || app_port:8?) && !name:"a b"`, "-role:web port:80", `na\:me:\*`, "name:[a TO b]",
		"role:web)", "((", `name:"`, "name:\xff", "a:b\\", "NOT",
	} {
		f.Add(seed, "a b")
	}
	ask := startQueries(f)
	f.Fuzz(func(t *testing.T, query, value string) {
		value = strings.ToValidUTF8(value, "") // documents come from JSON
		answer := ask(query, value)
		opposite, parsed := map[string]string{"true": "false", "false": "true"}[answer]
		if !parsed && !strings.HasPrefix(answer, "refused") {
			t.Fatal(answer)
		}
		if !parsed || len(query) > maxQueryDepth-2 {
			return
		}
		for form, want := range map[string]string{"(%s)": answer, "NOT (%s)": opposite, "*:* AND (%s)": answer, "(%s) OR NOT (%[1]s)": "true"} {
			if got := ask(fmt.Sprintf(form, query), value); got != want {
				t.Errorf("it gives %s, and as %q %s", answer, form, got)
			}
		}
	})
}

// FuzzSearchWildcards compares with Go's regular expressions.
func FuzzSearchWildcards(f *testing.F) {
	for _, seed := range [][2]string{{"a*", "ab"}, {"*b", "abb"}, {"*", ""}, {"a*b*c", "abcbc"}, {"*a?*.", "é\na.."}, {"**a**", "bab"}, {"*a*a", "a"}, {".*", "x"}} {
		f.Add(seed[0], seed[1])
	}
	f.Add(strings.Repeat("*a", 30)+"*b", strings.Repeat("a", 200)) // which backtracking never finishes
	ask := startQueries(f)
	f.Fuzz(func(t *testing.T, pattern, value string) {
		if value = strings.ToValidUTF8(value, ""); pattern == "" || len(pattern) > 1000 || strings.ContainsAny(pattern, "~\n") {
			return
		}
		query, oracle := "name:", `(?s)\A`
		for _, r := range pattern {
			if wild, ok := map[rune]string{'*': ".*", '?': "."}[r]; ok {
				query, oracle = query+string(r), oracle+wild
			} else {
				query, oracle = query+`\`+string(r), oracle+regexp.QuoteMeta(string(r))
			}
		}
		if got, want := ask(query, value), fmt.Sprint(regexp.MustCompile(oracle+`\z`).MatchString(value)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

const maxQueryDepth = 100

func TestAQueryAtAndPastItsLimits(t *testing.T) {
	ask := startQueries(t)
	nested := func(n int) string { return strings.Repeat("(", n) + "role:web" + strings.Repeat(")", n) }
	long := strings.Repeat("name:x OR ", 6552) + "role:web        "
	for query, want := range map[string]string{
		nested(maxQueryDepth): "true", nested(maxQueryDepth + 1): "over the limit of 100 deep; flatten", nested(30_000): "over the limit of 100 deep",
		strings.Repeat("!", 100) + "role:web": "true", strings.Repeat("!", 30_000): "over the limit of 100 deep",
		long: "true", long + " ": "over the limit of 64 KiB; search more widely",
	} {
		if got := ask(query, ""); !strings.Contains(got, want) || len(got) > 400 {
			t.Errorf("%.30q, of %d bytes: got %.500s, want %s", query, len(query), got, want)
		}
	}
}

func TestANodeAtAndPastItsDepth(t *testing.T) {
	const recipe = "node.normal['deep'] = (2..%d).reduce(1) { |inner, n| n.even? ? [inner] : { 'a' => inner } }"
	f := newFixture(t, fmt.Sprintf(recipe, 100))
	f.SavedNode = f.succeed().Node
	f.recipe("raise 'lost' unless node['deep']")
	f.succeed()
	f.recipe(fmt.Sprintf(recipe, 101))
	f.SavedNode = nil
	if _, err := f.run(); err == nil || !strings.Contains(err.Error(), `node.normal["deep"] is nested over the limit of 100 deep; flatten it`) {
		t.Errorf("got %v", err)
	}
}
