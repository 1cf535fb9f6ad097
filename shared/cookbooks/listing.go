package cookbooks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/shared/textfile"
)

// A Lister reads a source that names its cookbooks instead of holding them, as a Berksfile does, and fetches
// them to the empty folder scratch. It returns nil for any other source.
type Lister func(ctx context.Context, source Source, scratch string) (*Listing, error)

// Listing is what such a source comes to.
type Listing struct {
	Cookbooks []Listed
	Policy    *Policy
	Warnings  []string
}

// Listed is one cookbook of a Listing. Nothing else in its Root is published.
type Listed struct {
	Name    string
	Version Version
	// Root is Folder or holds it, and links may not leave it. Neither has links in it.
	Root, Folder string
	// Shown is Root in the user's words.
	Shown string
	// Local says that it is the user's own folder, so that a chefignore above Root applies.
	Local bool
}

func (l Listed) tree() *tree {
	return &tree{root: l.Root, shown: l.Shown, local: l.Local, name: l.Name, only: l.Folder}
}

// Show spells a path under Root as the user would.
func (l Listed) Show(path string) string { return strings.TrimPrefix(l.tree().show(path), "./") }

// listedVersions keeps two listings from laying one version of a cookbook over another, which would give a mix of both.
type listedVersions map[string]listedVersion

type listedVersion struct {
	version Version
	by      Source
}

func (seen listedVersions) add(source Source, book Listed) error {
	if other, found := seen[book.Name]; found && other.version != book.Version {
		return fmt.Errorf("%s has the cookbook %q at %s, but %s has it at %s; a stack has one version of each, so make them agree",
			source, book.Name, book.Version, other.by, other.version)
	}
	seen[book.Name] = listedVersion{book.Version, source}
	return nil
}

// Metadata is what a cookbook says of itself.
type Metadata struct {
	// Name and Version are empty where they are computed. Name is also empty if there is none.
	Name, Version string
	Depends       []Dependency
}

// ReadMetadata reads what a metadata.rb or metadata.json says outright, and runs nothing. The name shown must end as the file's does.
func ReadMetadata(file, shown string) (Metadata, error) {
	content, err := textfile.Bytes(file, maxMetadataBytes)
	if err != nil {
		return Metadata{}, err
	}
	meta, err := parseMetadata(shown, content)
	return Metadata{meta.name, meta.version, meta.depends}, err
}

// Computed reports whether only Ruby can tell the version or a dependency.
func (m Metadata) Computed() bool {
	return m.Version == "" || slices.ContainsFunc(m.Depends, func(d Dependency) bool { return d.Name == "" })
}
