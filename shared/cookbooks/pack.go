// Package cookbooks packs Chef cookbooks from their sources into the archive that
// hosts run, and checks such an archive without running any of its code.
package cookbooks

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"muster/shared/protocol"
)

// Packed is an archive of cookbooks, and an account of what went into it.
type Packed struct {
	Archive []byte
	// Files are the paths within the archive.
	Files   []string
	LeftOut []LeftOut
	// Policies has one for each source that is a Policyfile's lock, in the sources' order.
	Policies []Policy
	// Warnings are those of the listings.
	Warnings []string
}

// Pack is PackWithout where no file is known to be a secret.
func Pack(ctx context.Context, sources ...Source) (archive []byte, err error) {
	packed, err := PackWithout(ctx, nil, sources...)
	return packed.Archive, err
}

// PackWithout archives the cookbooks of the sources, each laid over those before it, file by file. It takes only what
// belongs to a cookbook, and never one of the secret files, under any name.
// The result depends only on names, contents and executable bits. Each cookbook goes under the
// name in its metadata. A link is stored as what it points to, which must be inside its source.
func PackWithout(ctx context.Context, secretPaths []string, sources ...Source) (packed Packed, err error) {
	return PackListed(ctx, nil, secretPaths, sources...)
}

// PackListed is PackWithout, and also takes the sources that list, if it is not nil, can read.
func PackListed(ctx context.Context, list Lister, secretPaths []string, sources ...Source) (packed Packed, err error) {
	secrets := readSecretFiles(secretPaths)
	scratch, err := os.MkdirTemp("", "muster-cookbooks-")
	if err != nil {
		return packed, err
	}
	defer os.RemoveAll(scratch)
	trees, versions := make([][]*tree, len(sources)), listedVersions{}
	for n, source := range sources {
		if trees[n], err = packed.open(ctx, list, source, filepath.Join(scratch, fmt.Sprint(n)), versions); err != nil {
			return Packed{}, &SourceError{n, err}
		}
	}
	top, named := &item{children: map[string]*item{}}, namedCookbooks(ctx, slices.Concat(trees...))
	for n := range trees {
		w := &walk{secrets: secrets, leftOut: &packed.LeftOut} // a source's trees share one budget
		for _, w.tree = range trees[n] {
			if err := cmp.Or(context.Cause(ctx), w.cookbooks(top, named)); err != nil {
				return Packed{}, &SourceError{n, err}
			}
		}
	}
	packed.Files = top.files("")
	packed.Archive, err = top.pack(protocol.MaxCookbookBytes)
	return packed, err
}

// open returns a source's one tree, or a tree for each cookbook that it lists.
func (p *Packed) open(ctx context.Context, list Lister, source Source, scratch string, versions listedVersions) (trees []*tree, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var listing *Listing
	if list != nil {
		if err := os.Mkdir(scratch+".listed", 0o700); err != nil {
			return nil, err
		}
		if listing, err = list(ctx, source, scratch+".listed"); err != nil {
			return nil, err
		}
	}
	if listing == nil {
		t, err := source.open(ctx, scratch)
		return []*tree{t}, err
	}
	for _, book := range listing.Cookbooks {
		if err := cmp.Or(CheckName(book.Name), versions.add(source, book)); err != nil {
			return nil, err
		}
		trees = append(trees, book.tree())
	}
	if p.Warnings = append(p.Warnings, listing.Warnings...); listing.Policy != nil {
		p.Policies = append(p.Policies, *listing.Policy)
	}
	return trees, nil
}

func (top *item) files(prefix string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(top.children)) {
		if child := top.children[name]; child.children == nil {
			names = append(names, prefix+name)
		} else {
			names = append(names, child.files(prefix+name+"/")...)
		}
	}
	return names
}

func (top *item) pack(limit int) ([]byte, error) {
	out := cappedWriter{limit: limit}
	zipper := gzip.NewWriter(&out)
	p := &packer{tar: tar.NewWriter(zipper)}
	if err := p.addChildren(top, ""); err != nil {
		return nil, err
	}
	if err := p.tar.Close(); err != nil {
		return nil, err
	}
	if err := zipper.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// SourceError is a fault of one of Pack's sources.
type SourceError struct {
	Index int
	error
}

func (e *SourceError) Unwrap() error { return e.error }

// item is a folder, which has children, or a file.
type item struct {
	children   map[string]*item
	path       string
	shown      string
	size, mode int64
}

type packer struct {
	tar    *tar.Writer
	budget budget
}

func (p *packer) addChildren(folder *item, prefix string) error {
	for _, name := range slices.Sorted(maps.Keys(folder.children)) {
		child := folder.children[name]
		header := &tar.Header{Typeflag: tar.TypeReg, Name: prefix + name, Mode: child.mode, Size: child.size, ModTime: time.Unix(0, 0)}
		if child.children != nil {
			header.Typeflag, header.Name, header.Mode = tar.TypeDir, header.Name+"/", 0o755
		}
		err := p.budget.spend(header)
		if err == nil {
			err = p.tar.WriteHeader(header)
		}
		switch {
		case err != nil:
		case child.children != nil:
			err = p.addChildren(child, header.Name)
		default:
			err = p.addContent(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) addContent(f *item) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = io.Copy(p.tar, file); err == nil {
		err = p.tar.Flush()
	}
	if errors.Is(err, errTooBig) {
		return err
	} else if err != nil {
		return fmt.Errorf("packing %s, which may have changed meanwhile: %w", f.shown, err)
	}
	return nil
}
