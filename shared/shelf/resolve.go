package shelf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"muster/shared/cookbooks"
)

// resolution is the work on one Berksfile. It fills in the names and revisions of the entries.
type resolution struct {
	*Berksfile
	shelf   *Shelf
	sources *sources
	// lock is empty if there is none. Unless obey is set, it only says what is preferred.
	lock *lock
	obey bool
	// located has the cookbooks that have a path or a git URL.
	located map[string]*release
	chosen  map[string]*release
}

func (s *Shelf) begin(ctx context.Context, b *Berksfile) *resolution {
	return &resolution{Berksfile: b, shelf: s, sources: s.sourcesOf(ctx, b), lock: &lock{}, located: map[string]*release{}}
}

// readLock reports whether there is one.
func (r *resolution) readLock() (found bool, err error) {
	text, err := r.shelf.ReadText(r.Path+".lock", r.Shown+".lock")
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if r.lock, err = parseLock(r.Shown+".lock", text); err != nil {
		return false, fmt.Errorf("%w; mend it, or write it anew with %s", err, r.lockCommand(" --update-all"))
	}
	return true, nil
}

func (r *resolution) stale(place, format string, values ...any) error {
	return fmt.Errorf("%s: %s.lock is stale, as %s; run %s", place, filepath.Base(r.Shown), fmt.Sprintf(format, values...), r.lockCommand(""))
}

// List fetches the cookbooks of a Berksfile's groups, and all that they depend on. It obeys the lock if there is one.
func (s *Shelf) List(ctx context.Context, b *Berksfile, groups Groups) (listing *cookbooks.Listing, err error) {
	r := s.begin(ctx, b)
	if r.obey, err = r.readLock(); err != nil {
		return nil, err
	}
	return r.list(ctx, groups)
}

func (r *resolution) list(ctx context.Context, groups Groups) (*cookbooks.Listing, error) {
	if r.lock.old {
		return nil, fmt.Errorf("%s.lock is in the format of Berkshelf 2; run %s, which keeps its versions", r.Shown, r.lockCommand(""))
	}
	if _, err := groups.choose(r.Berksfile); err != nil {
		return nil, err
	}
	if err := r.choose(ctx); err != nil {
		return nil, err
	}
	names, _ := groups.choose(r.Berksfile) // by now all have names
	releases, err := r.fetch(ctx, names)
	if err != nil {
		return nil, err
	}
	listing := &cookbooks.Listing{Warnings: r.warnings(releases)}
	for _, release := range releases {
		listing.Cookbooks = append(listing.Cookbooks, release.listed())
	}
	return listing, nil
}

func (r *resolution) entry(name string) (e Entry, found bool) {
	if at := slices.IndexFunc(r.Entries, func(e Entry) bool { return e.Name == name }); at >= 0 {
		return r.Entries[at], true
	}
	return e, false
}

func (r *resolution) warnings(releases []*release) (all []string) {
	floats := func(one *release) bool {
		e, _ := r.entry(one.name)
		return one.offer != nil || e.Git != "" && !wholeCommit.MatchString(e.Ref)
	}
	if !r.obey && slices.ContainsFunc(releases, floats) {
		all = append(all, fmt.Sprintf("%s has no lock, so the next apply may publish other versions; run %s, and commit the lock", r.Shown, r.lockCommand("")))
	}
	for _, name := range slices.Sorted(maps.Keys(r.lock.entries)) {
		if r.chosen[name] == nil {
			all = append(all, fmt.Sprintf("%s: %s is no longer needed, and is not published; run %s", r.lock.entries[name].Place, name, r.lockCommand("")))
		}
	}
	return all
}

const maxEntries = 5000

// choose settles the version of every cookbook, in all groups.
func (r *resolution) choose(ctx context.Context) (err error) {
	if len(r.Entries) > maxEntries {
		return fmt.Errorf("%s has over the limit of %d entries; list only the cookbooks that the stack needs", r.Shown, maxEntries)
	}
	// Folders come first, because `metadata` has no name until then. A stale lock is found before anything is fetched.
	for _, step := range []func(context.Context) error{r.openPaths, r.checkEntries, r.openRepositories} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	var roots []need
	for _, e := range r.Entries {
		needs, _ := e.needs() // checkEntries has passed them
		roots = append(roots, needs...)
	}
	r.chosen, err = solve(ctx, roots, r.releases)
	c, isConflict := errors.AsType[*conflict](err)
	switch {
	case errors.Is(err, errTooHard):
		return fmt.Errorf("%s: %w", r.Shown, err)
	case !isConflict:
		return err
	case r.located[c.name()] != nil: // no lock would mend that
		return c
	case r.obey:
		place, _ := c.culprits()[0].trail()
		if len(c.releases) == 0 {
			return r.stale(place, "it lacks the cookbook %q, of which %s", c.name(), c.demands())
		}
		return r.stale(place, "it has %s, but %s", c.releases[0], c.demands())
	case len(c.releases) == 0:
		return fmt.Errorf("%w%s", c, r.sources.advice(c.name()))
	}
	return c
}

func (r *resolution) openPaths(ctx context.Context) error {
	for n := range r.Entries {
		e := &r.Entries[n]
		if e.Path == "" {
			continue
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var found *release
		book, err := r.shelf.local(r.dir(), filepath.Dir(r.Shown), e.Path)
		if err == nil {
			found, err = r.shelf.describe(ctx, book, e.Name, r.lock.graph[e.Name], false)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.Place, err)
		}
		e.Name, r.located[found.name] = found.name, found
	}
	return nil
}

// checkEntries compares them with each other and with the lock, whose revisions they take.
func (r *resolution) checkEntries(context.Context) error {
	for n := range r.Entries {
		e := &r.Entries[n]
		if _, err := e.needs(); err != nil {
			return err
		}
		if first, _ := r.entry(e.Name); !r.same(e.Location, first.Location) {
			return fmt.Errorf("%s: the cookbook %q comes from %s here, but from %s at %s; keep one", e.Place, e.Name, e.Location, first.Location, first.Place)
		}
		locked, found := r.lock.entries[e.Name]
		if r.lock.old { // it has only the commit
			locked.Ref, locked.Branch, locked.Tag = e.Ref, e.Branch, e.Tag
		}
		switch {
		case found && r.same(e.Location, locked.Location):
			e.Revision = locked.Revision
		case r.obey && found:
			return r.stale(e.Place, "it takes %s from %s, not from %s", e.Name, locked.Location, e.Location)
		case r.obey:
			return r.stale(e.Place, "it does not list the cookbook %q", e.Name)
		}
	}
	return nil
}

func (r *resolution) openRepositories(ctx context.Context) error {
	found := make([]*release, len(r.Entries))
	err := each(ctx, r.Entries, func(ctx context.Context, n int) error {
		e := &r.Entries[n]
		if e.Git == "" {
			return nil
		}
		book, commit, err := r.shelf.checkOut(ctx, r.dir(), e.Location)
		if err == nil {
			e.Revision = commit
			found[n], err = r.shelf.describe(ctx, book, e.Name, r.lock.graph[e.Name], r.obey)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.Place, err)
		}
		return nil
	})
	for _, one := range found {
		if one != nil {
			r.located[one.name] = one
		}
	}
	return err
}

// releases is the solver's catalog.
func (r *resolution) releases(name string) ([]*release, error) {
	locked := r.lock.graph[name]
	switch was := r.lock.entries[name]; {
	case r.located[name] != nil:
		return []*release{r.located[name]}, nil
	case r.obey && was.located():
		return nil, r.stale(was.Place, "%s no longer takes %s from %s", r.Shown, name, was.Location)
	case r.obey && locked != nil:
		return []*release{locked}, nil
	case r.obey:
		return nil, nil
	}
	all, err := r.sources.releases(name)
	if at := slices.IndexFunc(all, func(one *release) bool { return locked != nil && one.version == locked.version }); at > 0 {
		all = slices.Concat(all[at:at+1], all[:at], all[at+1:])
	}
	return all, err
}

// fetch returns these cookbooks and all that they need, in order of name.
func (r *resolution) fetch(ctx context.Context, names []string) ([]*release, error) {
	needed := map[string]*release{}
	for ; len(names) > 0; names = names[1:] {
		if name := names[0]; needed[name] == nil {
			needed[name] = r.chosen[name]
			for _, n := range needed[name].needs {
				names = append(names, n.name)
			}
		}
	}
	releases := slices.SortedFunc(maps.Values(needed), func(a, b *release) int { return strings.Compare(a.name, b.name) })
	return releases, each(ctx, releases, func(ctx context.Context, n int) error {
		if releases[n].book.Folder != "" {
			return nil
		}
		return r.sources.fetch(ctx, releases[n])
	})
}
