package shelf

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"muster/shared/cookbooks"
)

type universe map[string][]*release

func needsFrom(t *testing.T, list string) (all []need) {
	t.Helper()
	for item := range strings.SplitSeq(list, ",") {
		if name, constraint, found := strings.Cut(strings.TrimSpace(item), " "); name != "" {
			if !found {
				constraint = ">= 0"
			}
			needs, err := needsOf(name, []string{constraint})
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, needs...)
		}
	}
	return all
}

// add takes a line such as "a 1.0: b < 2, c". The newest must come first.
func (u universe) add(t *testing.T, format string, values ...any) {
	t.Helper()
	head, needs, _ := strings.Cut(fmt.Sprintf(format, values...), ":")
	words := strings.Fields(head)
	version, _ := cookbooks.ParseVersion(words[1])
	u[words[0]] = append(u[words[0]], &release{name: words[0], version: version, needs: needsFrom(t, needs)})
}

func (u universe) solve(t *testing.T, wanted string) (map[string]*release, error) {
	roots := needsFrom(t, wanted)
	for n := range roots {
		roots[n].place = fmt.Sprint("Berksfile:", n+1)
	}
	return solve(t.Context(), roots, func(name string) ([]*release, error) { return u[name], nil })
}

func TestTheSolverPrefersTheNewestAndExplainsConflicts(t *testing.T) {
	for _, c := range []struct{ releases, wanted, want string }{
		{"a 2: b; a 1; b 3; b 2", "a", "[a 2.0.0 b 3.0.0]"},
		{"a 2: c >= 2; a 1: c < 2; b 1: c < 2; c 2; c 1", "a, b", "[a 1.0.0 b 1.0.0 c 1.0.0]"},
		{"a 2: gone; a 1", "a", "[a 1.0.0]"},
		{"a 1: b, a; b 1: a ~> 1.0", "a", "[a 1.0.0 b 1.0.0]"},
		{"a 1: b; b 1: gone", "a", `Berksfile:1: no source has the cookbook "gone", which a 1.0.0 -> b 1.0.0 needs`},
		{"a 2; a 1", "a = 3", `Berksfile:1: no version of the cookbook "a" fits: Berksfile:1 needs = 3; there is only 2.0.0, 1.0.0`},
		{
			"a 1: c ~> 2.0; b 1: c < 2; d 1: c; c 2; c 1", "d, a, b",
			`Berksfile:3: no version of the cookbook "c" fits: a 1.0.0 (from Berksfile:2) needs ~> 2.0, and b 1.0.0 (from Berksfile:3) needs < 2; there is only 2.0.0, 1.0.0`,
		},
		{
			"a 2: b = 2; a 1: b = 1; b 2: a = 1; b 1: a = 2", "a",
			"Berksfile:1: the cycle a 2.0.0 -> b 2.0.0 -> a cannot be satisfied by one version of a: a 2.0.0 -> b 2.0.0 (from Berksfile:1) needs = 1",
		},
	} {
		u := universe{}
		for line := range strings.SplitSeq(c.releases, ";") {
			u.add(t, "%s", line)
		}
		chosen, err := u.solve(t, c.wanted)
		got := fmt.Sprint(slices.SortedFunc(maps.Values(chosen), func(a, b *release) int { return strings.Compare(a.name, b.name) }))
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.releases, got, c.want)
		}
	}
}

func meets(chosen map[string]*release, needs []need) bool {
	for _, r := range chosen {
		needs = slices.Concat(needs, r.needs)
	}
	return !slices.ContainsFunc(needs, func(n need) bool { return chosen[n.name] == nil || !n.constraint.Allows(chosen[n.name].version) })
}

// anySolution tries every combination of the cookbooks from the nth on, each also left out.
func (u universe) anySolution(n int, chosen map[string]*release, roots []need) bool {
	name := fmt.Sprint("c", n)
	if n == len(u) {
		return meets(chosen, roots)
	}
	for _, r := range u[name] {
		if chosen[name] = r; u.anySolution(n+1, chosen, roots) {
			return true
		}
	}
	delete(chosen, name)
	return u.anySolution(n+1, chosen, roots)
}

func TestTheSolverAgreesWithTryingEverything(t *testing.T) {
	random, solved := rand.New(rand.NewPCG(1, 2)), 0
	const rounds = 500
	for round := range rounds {
		u := universe{}
		some := func() string {
			return fmt.Sprintf("c%d %s %d", random.IntN(5), []string{"=", ">=", "<="}[random.IntN(3)], 1+random.IntN(3))
		}
		for n := range 15 {
			u.add(t, "c%d %d: %s, %s", n/3, 3-n%3, some(), some())
		}
		chosen, err := u.solve(t, "c0, c1")
		roots := needsFrom(t, "c0, c1")
		if possible := u.anySolution(0, map[string]*release{}, roots); possible != (err == nil) || possible && !meets(chosen, roots) {
			t.Fatalf("round %d: a solution exists: %t, but got %v, %v", round, possible, chosen, err)
		} else if possible {
			solved++
		} else if !strings.HasPrefix(err.Error(), "Berksfile:") {
			t.Fatal(err)
		}
	}
	if solved < rounds/10 || solved > rounds*9/10 {
		t.Errorf("%d of the universes have a solution, which tests too little", solved)
	}
}

// Going back one choice at a time would take 30^300 steps here, and the solver gives up after maxWork.
func TestTheSolverCopesWithThousandsOfCookbooks(t *testing.T) {
	u := universe{}
	for n := range 3000 {
		for version := 30; version > 0; version-- {
			needs := fmt.Sprintf("c%d, c%d", min(n+1, 2999), min(n*7+3, 2999))
			if n == 2999 {
				needs = "base >= 2"
			}
			u.add(t, "c%d %d: %s", n, version, needs)
		}
	}
	for _, line := range []string{"base 2", "base 1", "old 2: base < 2", "old 1"} {
		u.add(t, "%s", line)
	}
	if chosen, err := u.solve(t, "old, c2700"); err != nil || chosen["old"].version[0] != 1 || chosen["c2800"].version[0] != 30 {
		t.Errorf("got %v, %v, %v", chosen["old"], chosen["c2800"], err)
	}
	if chosen, err := u.solve(t, "c0"); err != nil || len(chosen) != 3001 {
		t.Errorf("chose %d: %v", len(chosen), err)
	}
	_, err := u.solve(t, "c2700, base = 1")
	if c, ok := errors.AsType[*conflict](err); !ok || c.name() != "base" {
		t.Errorf("got %v", err)
	}
}
