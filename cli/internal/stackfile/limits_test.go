package stackfile

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestAtAndPastEachLimit(t *testing.T) {
	lists := func(depth int, inside string) string {
		return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
	}
	const tooDeep = "nested over the limit of 100 deep; flatten"
	for name, c := range map[string]struct {
		file     func(n int) string
		at, past int
		want     string
	}{
		"size":                         {func(n int) string { return "stack: s\n#" + strings.Repeat("x", n-10) }, 1 << 20, 1<<20 + 1, "limit of 1 MiB for a stack file; move"},
		"YAML":                         {func(n int) string { return "stack: s\njson: {a: " + lists(n-2, "x") + "}" }, 100, 101, tooDeep},
		"JSON":                         {func(n int) string { return `{"stack": "s", "json": {"a": ` + lists(n-2, "1") + "}}" }, 100, 101, tooDeep},
		"JSON in a string":             {func(n int) string { return `stack: s` + "\n" + `json: '{"a": ` + lists(n-1, "1") + "}'" }, 100, 101, tooDeep},
		"past the parsers' own limits": {func(n int) string { return `{"stack": "s", "json": {"a": ` + lists(n-2, "1") + "}}" }, 100, 500_000, tooDeep},
		"depth through an alias": {func(n int) string {
			return "stack: s\njson: {a: &a " + lists(50, "x") + ", b: " + lists(n-52, "*a") + "}"
		}, 100, 101, tooDeep},
		"aliases": {func(n int) string { // n times 64 KiB, less a little for the rest of the file
			return "stack: s\njson: {a: [&a " + strings.Repeat("x", 64<<10-8) + strings.Repeat(", *a", n-1) + "]}"
		}, 128, 129, "expand to over the limit of 8 MiB; use fewer"},
		"instances": {func(n int) string {
			return fmt.Sprintf("stack: s\nlayers: {w: {}}\nec2: {ami: ami-0abc, instance-type: t3.small}\ninstances: {a: {layers: [w], count: 500}, b: {layers: [w], count: %d}}", n-500)
		}, 1000, 1001, "limit of 1000 instances; split"},
	} {
		if _, err := load(t, c.file(c.at)); err != nil {
			t.Errorf("%s, at the limit: %v", name, err)
		}
		if _, err := load(t, c.file(c.past)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, past the limit: got %.300v, want %q", name, err, c.want)
		}
	}
}

func TestABombIsRefusedInLittleMemory(t *testing.T) {
	aliases, merges := "stack: s\njson:\n  a0: &a0 [x, x]\n", "stack: s\njson:\n  a0: &a0 {k: v}\n"
	for i := range 60 {
		aliases += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("  a%d: &a%[1]d {<<: [*a%d, *a%[2]d], k%[1]d: *a%[2]d}\n", i+1, i)
	}
	for name, text := range map[string]string{
		"aliases": aliases, "merges": merges, "brackets": strings.Repeat("[", 1<<20), "items": strings.Repeat("- ", 1<<19), "size": strings.Repeat("#", 32<<20),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := load(t, text)
		runtime.ReadMemStats(&after)
		// Writing the file takes its own length.
		if used := int(after.TotalAlloc-before.TotalAlloc) - len(text); err == nil || !strings.Contains(err.Error(), "over the limit") || used > 32<<20 {
			t.Errorf("%s: %d MiB for %.200v", name, used>>20, err)
		}
	}
}
