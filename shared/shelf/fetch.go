package shelf

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"muster/shared/cookbooks"
)

// Shelf has the means to fetch cookbooks for one Berksfile or policy. Scratch and Clone must be set.
type Shelf struct {
	// Scratch is an empty folder for what is fetched.
	Scratch string
	// Cache is a folder that keeps downloads and commits for later.
	Cache string
	// Within is a folder, without links in its path, that no path may leave. It is for files that nobody vouches for.
	Within string
	// Allow may refuse any URL before it is asked.
	Allow func(url string) error
	// Clone checks out a revision, or the usual branch for "", in a new folder.
	Clone func(ctx context.Context, url, revision, into string) (commit string, err error)
	// Evaluate runs a metadata.rb that computes something. Without it, the lock is believed.
	Evaluate func(ctx context.Context, file, shown string) (cookbooks.Metadata, error)
	// Progress is told of each fetch, one line at a time.
	Progress func(line string)

	allowance cookbooks.Allowance
	serial    atomic.Int64
	// checkouts has a func() (checkout, error) for each URL and revision, as several cookbooks may lie in one repository.
	checkouts sync.Map
	saying    sync.Mutex
}

const atOnce = 8

// each works on items side by side, and stops at the first error.
func each[Item any](ctx context.Context, items []Item, do func(ctx context.Context, n int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for n := range items {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return do(ctx, n)
		})
	}
	return group.Wait()
}

func (s *Shelf) say(format string, values ...any) {
	if s.Progress != nil {
		s.saying.Lock()
		defer s.saying.Unlock()
		s.Progress(fmt.Sprintf(format, values...))
	}
}

func (s *Shelf) newPath() string { return filepath.Join(s.Scratch, fmt.Sprint(s.serial.Add(1))) }

// cached unpacks what the cache has, and returns the folder, or "".
func (s *Shelf) cached(key string) string {
	file, folder := cache(s.Cache).find(key), s.newPath()
	if file == "" {
		return ""
	}
	if s.allowance.Unpack(file, key, folder) != nil {
		cache(s.Cache).drop(key)
		return ""
	}
	return folder
}

// download fetches a cookbook's archive. It asks locate for the URL only if the cache does not have the key.
func (s *Shelf) download(ctx context.Context, r *release, key string, locate func() (url string, err error)) (err error) {
	if folder := s.cached(key); folder != "" && r.takeArchive(folder) == nil {
		return nil
	}
	url, err := locate()
	if err != nil {
		return err
	}
	s.say("Fetching %s from %s", r, cookbooks.Source(url))
	file, folder := s.newPath(), s.newPath()
	defer os.Remove(file)
	if err = cookbooks.Source(url).Download(ctx, file, s.Allow); err == nil {
		err = s.allowance.Unpack(file, cookbooks.Source(url).String(), folder)
	}
	if err == nil {
		err = r.takeArchive(folder)
	}
	if err != nil {
		return fmt.Errorf("fetching the cookbook %s: %w", r, err)
	}
	cache(s.Cache).store(key, func(w io.Writer) error { return copyFile(w, file) })
	return nil
}

type checkout struct{ folder, commit string }

// checkOut returns the cookbook at a git location, and the commit. A relative repository is taken from dir.
func (s *Shelf) checkOut(ctx context.Context, dir string, l Location) (book cookbooks.Listed, commit string, err error) {
	url, revision := currentGit(l.Git), cmp.Or(l.Revision, l.Ref, l.Branch, l.Tag)
	if _, err := os.Stat(filepath.Join(dir, url)); s.Within == "" && err == nil {
		url = string(cookbooks.Source(url).From(dir))
	}
	if s.Allow != nil {
		if err := s.Allow(url); err != nil {
			return book, "", fmt.Errorf("fetching %s: %w", cookbooks.Source(url), err)
		}
	}
	once, _ := s.checkouts.LoadOrStore(url+"#"+revision, sync.OnceValues(func() (checkout, error) { return s.clone(ctx, url, revision) }))
	c, err := once.(func() (checkout, error))()
	if err != nil {
		return book, "", err
	}
	book = cookbooks.Listed{Shown: cookbooks.Source(l.Git).String()}
	if book.Root, err = filepath.EvalSymlinks(c.folder); err != nil {
		return book, "", err
	}
	if book.Folder = inside(book.Root, filepath.Join(book.Root, l.Rel)); book.Folder == "" {
		return book, "", fmt.Errorf("%s has no folder %.200q within it", book.Shown, l.Rel)
	}
	return book, c.commit, nil
}

func (s *Shelf) clone(ctx context.Context, url, revision string) (c checkout, err error) {
	key := func(commit string) string { return "git\n" + withoutLogin(url) + "\n" + commit }
	if wholeCommit.MatchString(revision) {
		if folder := s.cached(key(revision)); folder != "" {
			return checkout{folder, revision}, nil
		}
	}
	s.say("Fetching %s", Location{Git: url, Ref: revision})
	c.folder = s.newPath()
	if c.commit, err = s.Clone(ctx, url, revision, c.folder); err != nil {
		return c, err
	}
	if err := os.RemoveAll(filepath.Join(c.folder, ".git")); err != nil {
		return c, err
	}
	if cache(s.Cache).find(key(c.commit)) == "" {
		cache(s.Cache).store(key(c.commit), func(w io.Writer) error { return archiveFolder(w, c.folder) })
	}
	return c, nil
}
