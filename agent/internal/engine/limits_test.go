package engine

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestRunawayRubyFailsTheRunWithTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		recipe, cause string
		limits        limits
	}{
		"flood":        {"loop { puts 'x' * 1000 }", "printed more than 1 MiB", limits{output: 1 << 20}},
		"one line":     {"loop { $stderr.write('x' * 1000) }", "printed more than 1 MiB", limits{output: 1 << 20}},
		"sleep":        {"sleep", "hung", limits{silence: 300 * time.Millisecond}},
		"loop":         {"ruby_block('b') { block { loop {} } }", "hung", limits{silence: 300 * time.Millisecond}},
		"huge content": {"file('OUT/a') { content 'x' * (2 << 20) }", "more than 1 MiB", limits{request: 1 << 20}},
		"stray write":  {"IO.new(4, autoclose: false).syswrite('junk'); sleep", "descriptor 4", limits{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, c.recipe)
			f.limits = c.limits
			if _, err := f.run(); err == nil || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %v, want %q", err, c.cause)
			}
			if f.log.Len() > 1<<20+1000 {
				t.Errorf("the log has %d bytes", f.log.Len())
			}
			f.limits = limits{}
			f.recipe("file 'OUT/next'")
			f.succeed()
		})
	}
}

func TestNoisyCommandCutsTheLogButNotTheRun(t *testing.T) {
	f := newFixture(t, "execute 'head -c 5000000 /dev/zero'\nfile('OUT/a') { content 'after' }")
	f.limits.output = 1 << 20
	f.succeed()
	f.wantFile("out/a", "after")
	if log := f.log.String(); len(log) > 2<<20+1000 || !strings.Contains(log, "The log is full") || !strings.Contains(log, "Run complete") {
		t.Errorf("the log has %d bytes, and ends %q", len(log), log[max(0, len(log)-200):])
	}
}

func TestLogGivesEachChangeWithItsTime(t *testing.T) {
	f := newFixture(t, "file('a') { path 'OUT/a'; mode '0600' }\nfile('b') { path 'OUT/a'; mode '0640' }\nruby_block('c') { block {} }")
	f.succeed()
	want := `\* file\[b\] create\n  - change mode from 0600 to 0640\n  took \d+\.\d{3} s\n\* ruby_block\[c\] \w+\n  - .*\n  took \d`
	if !regexp.MustCompile(want).Match(f.log.Bytes()) {
		t.Errorf("got:\n%s", &f.log)
	}
}
