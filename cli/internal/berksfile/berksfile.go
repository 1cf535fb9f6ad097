// Package berksfile lets the CLI take a Berksfile or a Policyfile's lock as a source of cookbooks. It adds to
// shared/shelf what only a user's machine has: Ruby, their own git, a cache and a terminal.
package berksfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"muster/cli/internal/terminal"
	"muster/shared/cookbooks"
	"muster/shared/shelf"
)

// Pack is cookbooks.PackWithout for every kind of source. It tells progress what it fetches.
func Pack(ctx context.Context, progress io.Writer, secretPaths []string, sources ...cookbooks.Source) (cookbooks.Packed, error) {
	return cookbooks.PackListed(ctx, func(ctx context.Context, source cookbooks.Source, scratch string) (*cookbooks.Listing, error) {
		return list(ctx, newShelf(scratch, progress), source)
	}, secretPaths, sources...)
}

func newShelf(scratch string, progress io.Writer) *shelf.Shelf {
	printer := terminal.New(progress)
	s := &shelf.Shelf{Scratch: scratch, Clone: clone, Evaluate: evaluateMetadata, Progress: func(line string) { printer.Line("%s", line) }}
	if dir, err := os.UserCacheDir(); err == nil {
		s.Cache = filepath.Join(dir, "muster", "downloads")
	}
	return s
}

// clone takes master where no revision is given, as Berkshelf does, or else the repository's default branch.
func clone(ctx context.Context, url, revision, into string) (commit string, err error) {
	if revision == "" {
		if found, err := cookbooks.Source(url).HasBranch(ctx, "master"); err != nil {
			return "", err
		} else if found {
			revision = "master"
		}
	}
	return cookbooks.Source(strings.TrimSuffix(url+"#"+revision, "#")).Clone(ctx, into)
}

var (
	// berksfileSource captures the path, and what follows a #.
	berksfileSource = regexp.MustCompile(`^((?:.*[/\\.])?Berksfile(?:[.-][\w-]+)?)(?:#([^/\\]*))?$`)
	archiveName     = regexp.MustCompile(`(?i)\.(zip|tar|tgz|tbz2?)$`)
)

func isFolder(path string) bool { info, err := os.Stat(path); return err == nil && info.IsDir() }

func list(ctx context.Context, s *shelf.Shelf, source cookbooks.Source) (*cookbooks.Listing, error) {
	name := filepath.Clean(string(source))
	if exported := filepath.Join(name, "Policyfile.lock.json"); isFolder(filepath.Join(name, shelf.Artifacts)) {
		if _, err := os.Stat(exported); err == nil {
			name = exported
		}
	}
	switch m := berksfileSource.FindStringSubmatch(name); {
	case source.IsURL() || isFolder(name) || archiveName.MatchString(name):
	case strings.HasSuffix(name, ".lock.json"):
		lock, err := find(name)
		if err != nil {
			return nil, err
		}
		return s.ListPolicy(ctx, lock.path, lock.shown)
	case filepath.Base(name) == "Policyfile.rb":
		return nil, fmt.Errorf("%s is not evaluated; name its lock, Policyfile.lock.json", name)
	case m != nil:
		groups, err := parseGroups(m[2])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		b, err := read(ctx, s, m[1])
		if err != nil {
			return nil, err
		}
		return s.List(ctx, b, groups)
	}
	return nil, nil
}

func parseGroups(text string) (groups shelf.Groups, err error) {
	switch key, names, _ := strings.Cut(text, "="); {
	case key == "only" && names != "":
		groups.Only = strings.Split(names, ",")
	case key == "except" && names != "":
		groups.Except = strings.Split(names, ",")
	case text != "":
		err = errors.New("choose groups with #only=GROUP,GROUP or #except=GROUP,GROUP")
	}
	return groups, err
}

// find returns a file whose folder's path is whole, and has no links in it.
func find(name string) (script, error) {
	dir, err := filepath.Abs(filepath.Dir(name))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		_, err = os.Lstat(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no file %s", name)
	}
	return script{filepath.Join(dir, filepath.Base(name)), name}, err
}

func read(ctx context.Context, s *shelf.Shelf, name string) (*shelf.Berksfile, error) {
	if berksfile, isLock := strings.CutSuffix(name, ".lock"); isLock {
		return nil, fmt.Errorf("%s does not say which Supermarkets to ask; name %s, whose lock is then obeyed", name, berksfile)
	}
	file, err := find(name)
	if err != nil {
		return nil, err
	}
	text, err := s.ReadText(file.path, file.shown)
	if err != nil {
		return nil, err
	}
	return file.berksfile(ctx, text)
}
