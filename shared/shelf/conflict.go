package shelf

import (
	"fmt"
	"slices"
	"strings"
)

// conflict is one cookbook on which those that need it disagree.
type conflict struct {
	needs    []need
	releases []*release
	// chosen is set if some version meets all the needs, but leads to another conflict. The last need rules chosen out.
	chosen *release
}

func (c *conflict) name() string { return c.needs[0].name }

// trail lists the releases that lead from the Berksfile to a need, and the place of that entry.
func (n need) trail() (place string, releases []*release) {
	for ; n.by != nil; n = *n.via {
		releases = append(releases, n.by)
	}
	slices.Reverse(releases)
	return n.place, releases
}

func (r *release) String() string { return r.name + " " + r.version.String() }

func arrows(releases []*release) string {
	names := make([]string, len(releases))
	for n, r := range releases {
		names[n] = r.String()
	}
	return strings.Join(names, " -> ")
}

func (n need) String() string {
	place, releases := n.trail()
	if len(releases) == 0 {
		return fmt.Sprintf("%s needs %s", place, n.constraint)
	}
	return fmt.Sprintf("%s (from %s) needs %s", arrows(releases), place, n.constraint)
}

const mostShown = 8

// culprits are the needs that rule out some release, or else the first.
func (c *conflict) culprits() []need {
	needs := slices.DeleteFunc(slices.Clone(c.needs), func(n need) bool {
		return !slices.ContainsFunc(c.releases, func(r *release) bool { return !n.constraint.Allows(r.version) })
	})
	if len(needs) == 0 {
		return c.needs[:1]
	}
	return needs
}

// demands says who needs what.
func (c *conflict) demands() string {
	var all []string
	for _, n := range c.culprits() {
		all = append(all, n.String())
	}
	return strings.Join(all, ", and ")
}

func (c *conflict) Error() string {
	needs := c.culprits()
	place, trail := needs[len(needs)-1].trail()
	if len(c.releases) == 0 && len(trail) == 0 {
		return fmt.Sprintf("%s: no source has the cookbook %q", place, c.name())
	} else if len(c.releases) == 0 {
		return fmt.Sprintf("%s: no source has the cookbook %q, which %s needs", place, c.name(), arrows(trail))
	}
	if at := slices.IndexFunc(trail, func(r *release) bool { return r.name == c.name() }); at >= 0 {
		return fmt.Sprintf("%s: the cycle %s -> %s cannot be satisfied by one version of %s: %s", place, arrows(trail[at:]), c.name(), c.name(), c.demands())
	}
	if c.chosen != nil {
		return fmt.Sprintf("%s: the cookbooks disagree on %q: %s, but such versions of it conflict with the other cookbooks", place, c.name(), c.demands())
	}
	var versions []string
	for _, r := range slices.SortedFunc(slices.Values(c.releases), newestFirst)[:min(len(c.releases), mostShown)] {
		versions = append(versions, r.version.String())
	}
	have := strings.Join(versions, ", ")
	if more := len(c.releases) - mostShown; more > 0 {
		have += fmt.Sprintf(" and %d older", more)
	}
	return fmt.Sprintf("%s: no version of the cookbook %q fits: %s; there is only %s", place, c.name(), c.demands(), have)
}

func newestFirst(a, b *release) int { return b.version.Compare(a.version) }
