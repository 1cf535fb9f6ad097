// Package shelf turns a Berksfile, its lock, or a Policyfile's lock into folders of cookbooks. It chooses
// versions, and fetches from Supermarkets and git. It runs no Ruby, so the control plane can use it too.
package shelf

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"muster/shared/cookbooks"
	"muster/shared/pattern"
)

// PublicSupermarket is what `site :opscode` means.
const PublicSupermarket = "https://supermarket.chef.io"

// Berksfile is what evaluating one gives.
type Berksfile struct {
	// Path is the file, and Shown is that in the user's words.
	Path, Shown string
	Sources     []Source
	Entries     []Entry
	// unreadSource is the place of a source that only Ruby could tell.
	unreadSource string
}

// Source is a Supermarket's URL, or a folder of cookbooks.
type Source struct {
	URL, Folder string
	// Place is file:line.
	Place string
}

// Entry is one `cookbook` or `metadata`.
type Entry struct {
	// Name is empty for `metadata`, until its folder has been read.
	Name        string
	Constraints []string
	Groups      []string
	Location
	// Place is file:line.
	Place string
}

// Location is where a cookbook lies that does not come from a source.
type Location struct {
	Path     string
	Metadata bool
	Git      string
	// Revision is a whole commit, which only a lock has.
	Revision, Ref, Branch, Tag, Rel string
}

func (l Location) located() bool { return l.Path != "" || l.Git != "" }

func (b *Berksfile) dir() string { return filepath.Dir(b.Path) }

// relative spells a path as a lock does.
func (b *Berksfile) relative(path string) string {
	if within, err := filepath.Rel(b.dir(), path); filepath.IsAbs(path) && err == nil {
		path = within
	}
	return filepath.ToSlash(filepath.Clean(path))
}

const shortRef = 7

// same reports whether a Berksfile's location is the one that was locked. Berkshelf locks only the start of a ref.
func (b *Berksfile) same(l, locked Location) bool {
	if l.Path != "" || locked.Path != "" {
		return l.Path != "" && locked.Path != "" && b.relative(l.Path) == b.relative(locked.Path)
	}
	repository := func(url string) string {
		return strings.TrimSuffix(strings.TrimSuffix(withoutLogin(currentGit(url)), "/"), ".git")
	}
	return repository(l.Git) == repository(locked.Git) && l.Branch == locked.Branch && l.Tag == locked.Tag && filepath.Clean(l.Rel) == filepath.Clean(locked.Rel) &&
		(l.Ref == locked.Ref || len(locked.Ref) == shortRef && strings.HasPrefix(l.Ref, locked.Ref))
}

func (l Location) String() string {
	switch {
	case l.Path != "":
		return l.Path
	case l.Git != "":
		return strings.TrimSuffix(strings.TrimSuffix(cookbooks.Source(l.Git).String()+"#"+cmp.Or(l.Ref, l.Branch, l.Tag), "#")+"/"+l.Rel, "/")
	}
	return "a source"
}

var (
	wholeCommit = pattern.New(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	// GitHub no longer serves git://, and the public Supermarket has had several names.
	formerGitHub      = pattern.New(`^(git|http)://github\.com/`)
	formerSupermarket = pattern.New(`^https?://(api\.berkshelf\.com|supermarket\.chef\.io|(supermarket|cookbooks|community)\.(getchef|opscode)\.com)(:443)?(/|$)`)
)

func currentGit(url string) string { return formerGitHub.ReplaceAllString(url, "https://github.com/") }

// withoutLogin keeps an SSH URL's user, which is no secret.
func withoutLogin(url string) string {
	if strings.HasPrefix(url, "http") {
		return cookbooks.WithoutCredentials(url)
	}
	return url
}

// needs checks an entry's name and constraints.
func (e Entry) needs() ([]need, error) {
	needs, err := needsOf(e.Name, e.Constraints)
	for n := range needs {
		needs[n].place = e.Place
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Place, err)
	}
	return needs, nil
}

// Groups chooses among a Berksfile's groups. An entry that is in none is in "default". The zero value takes all.
type Groups struct{ Only, Except []string }

// choose takes an entry that is in any group of Only, and in none of Except.
func (g Groups) choose(b *Berksfile) (chosen []string, err error) {
	known := map[string]bool{"default": true}
	for _, e := range b.Entries {
		groups := e.Groups
		if len(groups) == 0 {
			groups = []string{"default"}
		}
		in := func(names []string) bool {
			return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(names, group) })
		}
		for _, group := range groups {
			known[group] = true
		}
		if (g.Only == nil || in(g.Only)) && !in(g.Except) {
			chosen = append(chosen, e.Name)
		}
	}
	for _, group := range slices.Concat(g.Only, g.Except) {
		if !known[group] {
			return nil, fmt.Errorf("%s has no group %q, only %s", b.Shown, group, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return chosen, nil
}

// lockCommand is the command that writes this Berksfile's lock.
func (b *Berksfile) lockCommand(flags string) string {
	if b.Shown != "Berksfile" {
		flags = " " + b.Shown + flags
	}
	return "`muster cookbooks lock" + flags + "`"
}
