package shelf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"muster/shared/spelling"
)

// sources are a Berksfile's, which are read when they are first needed.
type sources struct {
	shelf     *Shelf
	berksfile *Berksfile
	// Both have an item for each source, which is nil for one of the other kind.
	folders func() ([]map[string]*release, error)
	markets func() ([]*supermarket, error)
}

func (s *Shelf) sourcesOf(ctx context.Context, b *Berksfile) *sources {
	return &sources{
		shelf: s, berksfile: b,
		folders: readOnce(ctx, b, func(ctx context.Context, source Source) (map[string]*release, error) {
			if source.Folder == "" {
				return nil, nil
			}
			return s.openFolder(ctx, b, source.Folder)
		}),
		markets: readOnce(ctx, b, func(ctx context.Context, source Source) (*supermarket, error) {
			if source.Folder != "" {
				return nil, nil
			}
			return s.openSupermarket(ctx, source.URL)
		}),
	}
}

// readOnce fails if any source does, since passing over a private one could take a stranger's cookbook of the same name.
func readOnce[T any](ctx context.Context, b *Berksfile, read func(context.Context, Source) (T, error)) func() ([]T, error) {
	return sync.OnceValues(func() ([]T, error) {
		if b.unreadSource != "" {
			return nil, fmt.Errorf("%s: the control plane runs no Ruby, so it needs each source as a plain line such as `source '%s'`", b.unreadSource, PublicSupermarket)
		}
		all := make([]T, len(b.Sources))
		return all, each(ctx, all, func(ctx context.Context, n int) (err error) {
			if all[n], err = read(ctx, b.Sources[n]); err != nil {
				return fmt.Errorf("%s: %w", b.Sources[n].Place, err)
			}
			return nil
		})
	})
}

// openFolder reads a chef_repo source: the cookbooks in its folder cookbooks, or else at its top.
func (s *Shelf) openFolder(ctx context.Context, b *Berksfile, path string) (map[string]*release, error) {
	repo, err := s.local(b.dir(), filepath.Dir(b.Shown), filepath.Join(path, "cookbooks"))
	if err != nil {
		if repo, err = s.local(b.dir(), filepath.Dir(b.Shown), path); err != nil {
			return nil, err
		}
	}
	entries, err := os.ReadDir(repo.Folder)
	all := map[string]*release{}
	for _, entry := range entries {
		book := repo
		if book.Folder = inside(repo.Root, filepath.Join(repo.Folder, entry.Name())); book.Folder == "" {
			continue
		}
		switch r, err := s.describe(ctx, book, "", nil, false); {
		case errors.Is(err, errNoMetadata):
		case err != nil:
			return nil, err
		case all[r.name] != nil:
			return nil, fmt.Errorf("%s and %s are both the cookbook %q; remove or rename one", book.Show(all[r.name].book.Folder), book.Show(book.Folder), r.name)
		default:
			all[r.name] = r
		}
	}
	return all, err
}

// releases puts those of an earlier source first, and then the newer. A version is the first source's that has it.
func (s *sources) releases(name string) (all []*release, err error) {
	folders, err := s.folders()
	if err != nil {
		return nil, err
	}
	markets, err := s.markets()
	if err != nil {
		return nil, err
	}
	for n, market := range markets {
		var more []*release
		if r := folders[n][name]; r != nil {
			more = []*release{r}
		} else if market != nil {
			if more, err = market.releases(name); err != nil {
				return nil, fmt.Errorf("%s: %w", s.berksfile.Sources[n].Place, err)
			}
		}
		for _, r := range more {
			if !slices.ContainsFunc(all, func(other *release) bool { return other.version == r.version }) {
				all = append(all, r)
			}
		}
	}
	return all, nil
}

// advice continues a sentence about a cookbook that no source has.
func (s *sources) advice(name string) string {
	if len(s.berksfile.Sources) == 0 {
		return fmt.Sprintf("; add a line such as `source '%s'`, or give its path or git", PublicSupermarket)
	}
	markets, _ := s.markets() // they have been read
	for _, market := range markets {
		if market == nil || market.universe[name] != nil {
			continue
		}
		if hint := spelling.Hint(name, slices.Sorted(maps.Keys(market.universe))); hint != "" {
			return hint
		}
	}
	return "; add a `cookbook` line with its path or git"
}

// offered finds which source has a locked release.
func (s *sources) offered(locked *release) (*release, error) {
	all, err := s.releases(locked.name)
	if err != nil {
		return nil, err
	}
	for _, r := range all {
		if r.version == locked.version {
			return r, nil
		}
	}
	advice := "; choose another version with " + s.berksfile.lockCommand(" --update "+locked.name)
	if len(all) == 0 {
		advice = s.advice(locked.name)
	}
	return nil, fmt.Errorf("%s: no source has the cookbook %s%s", locked.place, locked, advice)
}

// fetch puts a release on the disk. One that is locked and cached needs no Supermarket.
func (s *sources) fetch(ctx context.Context, r *release) error {
	folders, err := s.folders()
	if err != nil || r.book.Folder != "" {
		return err
	}
	if r.offer == nil && slices.ContainsFunc(folders, func(folder map[string]*release) bool { return folder[r.name] != nil }) {
		found, err := s.offered(r)
		if err != nil {
			return err
		}
		if r.book = found.book; r.book.Folder != "" {
			return nil
		}
	}
	// Which source gives a version depends on them all, and on their order.
	key := "supermarket\n" + r.String()
	for _, source := range s.berksfile.Sources {
		key += "\n" + source.URL
	}
	return s.shelf.download(ctx, r, key, func() (url string, err error) {
		found := r
		if r.offer == nil {
			if found, err = s.offered(r); err != nil {
				return "", err
			}
		}
		if url, err = s.shelf.archiveURL(ctx, found); err != nil {
			return "", fmt.Errorf("fetching the cookbook %s: %w", r, err)
		}
		return url, nil
	})
}
