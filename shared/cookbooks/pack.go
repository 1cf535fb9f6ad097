// Package cookbooks packs Chef cookbooks from their sources into the archive that
// hosts run, and checks such an archive without running any of its code.
package cookbooks

import (
	"archive/tar"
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
	secrets := readSecretFiles(secretPaths)
	scratch, err := os.MkdirTemp("", "muster-cookbooks-")
	if err != nil {
		return packed, err
	}
	defer os.RemoveAll(scratch)
	trees := make([]*tree, len(sources))
	for n, source := range sources {
		if trees[n], err = source.open(ctx, filepath.Join(scratch, fmt.Sprint(n))); err != nil {
			return Packed{}, &SourceError{n, err}
		}
	}
	top, named := &item{children: map[string]*item{}}, namedCookbooks(trees)
	for n, t := range trees {
		if err := (&walk{tree: t, secrets: secrets, leftOut: &packed.LeftOut}).cookbooks(top, named); err != nil {
			return Packed{}, &SourceError{n, err}
		}
	}
	packed.Files = top.files("")
	packed.Archive, err = top.pack(protocol.MaxCookbookBytes)
	return packed, err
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
