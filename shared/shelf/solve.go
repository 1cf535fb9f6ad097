package shelf

import (
	"context"
	"errors"
	"maps"
	"slices"

	"muster/shared/cookbooks"
)

// release is one version of a cookbook.
type release struct {
	name    string
	version cookbooks.Version
	needs   []need
	// place is file:line, if a lock has it.
	place string
	// book has a Folder once the cookbook is on the disk.
	book cookbooks.Listed
	// offer is set if a Supermarket has it.
	offer *offer
}

// need is a constraint on a cookbook.
type need struct {
	name       string
	constraint cookbooks.Constraint
	// place is set for an entry of the Berksfile. For any other, by has the need, and via is why that was wanted.
	place string
	by    *release
	via   *need
}

func needsOf(name string, constraints []string) (needs []need, err error) {
	if err := cookbooks.CheckName(name); err != nil {
		return nil, err
	}
	needs = make([]need, max(1, len(constraints)))
	needs[0].name = name
	for n, text := range constraints {
		needs[n].name = name
		if needs[n].constraint, err = cookbooks.ParseConstraint(text); err != nil {
			return nil, err
		}
	}
	return needs, nil
}

// A catalog lists a cookbook's releases, best first. It returns the same pointers each time.
type catalog func(name string) ([]*release, error)

// maxWork bounds a search, as the problem is NP-complete. It is a few seconds' worth.
const maxWork = 100_000_000

var errTooHard = errors.New("there are too many combinations of versions to try; give the cookbooks tighter constraints")

// solver searches depth first. From a dead end it goes straight back to the latest choice that had a part
// in it, and it remembers those choices, so it never searches under the same ones again.
type solver struct {
	ctx      context.Context
	catalog  catalog
	releases map[string][]*release
	chosen   map[string]*release
	// needs has those of the Berksfile and then those of the choices so far, and wanted has its keys in that order.
	needs   map[string][]need
	wanted  []string
	learned map[*release][]*deadEnd
	work    int
}

// deadEnd is a set of choices that no solution has together.
type deadEnd struct {
	culprits map[*release]bool
	why      *conflict
}

// solve chooses one release of each cookbook that is needed. Those nearest to the Berksfile get their best first.
// Cookbooks may depend on each other, as Chef allows. The error is a *conflict if there is no solution.
func solve(ctx context.Context, roots []need, c catalog) (map[string]*release, error) {
	s := &solver{
		ctx: ctx, catalog: c, releases: map[string][]*release{}, chosen: map[string]*release{},
		needs: map[string][]need{}, learned: map[*release][]*deadEnd{},
	}
	for _, n := range roots {
		if err := s.want(n); err != nil {
			return nil, err
		}
	}
	end, err := s.search()
	if end != nil {
		return nil, end.why
	}
	return s.chosen, err
}

func (s *solver) want(n need) (err error) {
	if len(s.needs[n.name]) == 0 {
		s.wanted = append(s.wanted, n.name)
	}
	s.needs[n.name] = append(s.needs[n.name], n)
	if _, known := s.releases[n.name]; !known {
		s.releases[n.name], err = s.catalog(n.name)
	}
	return err
}

// against returns the earliest need that rules a release out, or nil.
func (s *solver) against(needs []need, r *release) *need {
	for n := range needs {
		if s.work++; !needs[n].constraint.Allows(r.version) {
			return &needs[n]
		}
	}
	return nil
}

// viable counts the releases that meet the needs, as far as two.
func (s *solver) viable(name string, needs []need) (count int) {
	for _, r := range s.releases[name] {
		if s.against(needs, r) == nil {
			if count++; count == 2 {
				break
			}
		}
	}
	return count
}

// next prefers a cookbook that leaves no choice, since that finds conflicts early and favours nothing.
func (s *solver) next() (best string) {
	s.work += len(s.wanted)
	for _, name := range s.wanted {
		if s.chosen[name] != nil {
			continue
		}
		if s.viable(name, s.needs[name]) < 2 {
			return name
		}
		if best == "" {
			best = name
		}
	}
	return best
}

// search returns neither a dead end nor an error if the choices are now complete.
func (s *solver) search() (*deadEnd, error) {
	if s.work > maxWork {
		return nil, errTooHard
	} else if s.ctx.Err() != nil {
		return nil, context.Cause(s.ctx)
	}
	name := s.next()
	if name == "" {
		return nil, nil
	}
	needs := s.needs[name]
	end := &deadEnd{culprits: map[*release]bool{needs[0].by: true}}
	for _, r := range s.releases[name] {
		if n := s.against(needs, r); n != nil {
			end.culprits[n.by] = true
			continue
		}
		failed, err := s.try(r)
		if failed == nil || !failed.culprits[r] {
			return failed, err
		}
		maps.Copy(end.culprits, failed.culprits)
		delete(end.culprits, r)
		if end.why == nil || end.why.chosen != nil && failed.why.chosen == nil {
			end.why = failed.why
		}
	}
	if end.why == nil {
		end.why = &conflict{needs: slices.Clone(needs), releases: s.releases[name]}
	}
	delete(end.culprits, nil) // the Berksfile is no choice
	for r := range end.culprits {
		s.work += 10
		s.learned[r] = append(s.learned[r], end)
	}
	return end, nil
}

// try keeps a release only if it leads to a solution.
func (s *solver) try(r *release) (end *deadEnd, err error) {
	s.chosen[r.name] = r
	if end = s.clash(r); end != nil {
		delete(s.chosen, r.name)
		return end, nil
	}
	wanted := len(s.wanted)
	for _, n := range r.needs {
		if err := s.want(s.needOf(r, n)); err != nil {
			return nil, err
		}
	}
	if end, err = s.search(); end != nil {
		for _, n := range r.needs {
			s.needs[n.name] = s.needs[n.name][:len(s.needs[n.name])-1]
		}
		s.wanted = s.wanted[:wanted]
		delete(s.chosen, r.name)
	}
	return end, err
}

func (s *solver) needOf(r *release, n need) need {
	n.by, n.via = r, new(s.needs[r.name][0])
	return n
}

// clash finds what rules out a release that was just chosen: an earlier dead end, or another choice.
func (s *solver) clash(r *release) *deadEnd {
	for _, end := range s.learned[r] {
		if s.holds(end) {
			return end
		}
	}
	for _, n := range r.needs {
		if other := s.chosen[n.name]; other != nil && !n.constraint.Allows(other.version) {
			s.work += 100
			why := &conflict{needs: append(slices.Clone(s.needs[n.name]), s.needOf(r, n)), releases: s.releases[n.name]}
			if s.viable(n.name, why.needs) > 0 {
				why.chosen = other
			}
			return &deadEnd{map[*release]bool{r: true, other: true}, why}
		}
	}
	return nil
}

func (s *solver) holds(end *deadEnd) bool {
	for r := range end.culprits {
		if s.work += 4; s.chosen[r.name] != r {
			return false
		}
	}
	return true
}
