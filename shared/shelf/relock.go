package shelf

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"muster/shared/spelling"
)

// Update says which of a lock's versions and commits to choose anew. The others stay, if they still fit.
type Update struct {
	Names []string
	All   bool
}

// Change is a cookbook whose version or commit differs between two locks. From is empty for a new one, and To for one that is gone.
type Change struct{ Cookbook, From, To string }

// Lock returns the text of a Berksfile's lock, once it has fetched all that is in it.
func (s *Shelf) Lock(ctx context.Context, b *Berksfile, update Update) (text string, changes []Change, err error) {
	r := s.begin(ctx, b)
	if _, err := r.readLock(); err != nil && !update.All {
		return "", nil, err
	} else if err != nil {
		r.lock = &lock{}
	}
	before := r.lock.versions()
	if update.All {
		r.lock = &lock{}
	}
	for _, name := range update.Names {
		delete(r.lock.entries, name)
		delete(r.lock.graph, name)
	}
	if err := r.choose(ctx); err != nil {
		return "", nil, err
	}
	names := slices.Sorted(maps.Keys(r.chosen))
	for _, name := range update.Names {
		if r.chosen[name] == nil {
			return "", nil, fmt.Errorf("%s needs no cookbook %q%s", b.Shown, name, spelling.Hint(name, names))
		}
	}
	if _, err := r.fetch(ctx, slices.Clone(names)); err != nil {
		return "", nil, err
	}
	text = lockText(b, r.chosen)
	written, err := parseLock(b.Shown+".lock", text)
	if err != nil {
		return "", nil, fmt.Errorf("%s has a location that a lock cannot hold: %w", b.Shown, err)
	}
	after := written.versions()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(before))))) {
		if before[name] != after[name] {
			changes = append(changes, Change{name, before[name], after[name]})
		}
	}
	return text, changes, nil
}

func (l *lock) versions() map[string]string {
	all := map[string]string{}
	for name, r := range l.graph {
		all[name] = r.version.String()
		if commit := l.entries[name].Revision; commit != "" {
			all[name] += " at " + commit[:shortRef]
		}
	}
	return all
}
