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
	"strings"
	"time"

	"muster/shared/protocol"
)

// Pack archives the cookbooks of the sources, each laid over those before it, file by file.
// The result depends only on names, contents and executable bits. Each cookbook goes under the
// name in its metadata. A link is stored as what it points to, which must be inside its source.
func Pack(ctx context.Context, sources ...Source) (archive []byte, err error) {
	scratch, err := os.MkdirTemp("", "muster-cookbooks-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	top := &item{children: map[string]*item{}}
	for n, source := range sources {
		t, err := source.open(ctx, filepath.Join(scratch, fmt.Sprint(n)))
		if err == nil {
			err = (&walk{tree: t}).cookbooks(top)
		}
		if err != nil {
			return nil, &SourceError{n, err}
		}
	}
	return top.pack(protocol.MaxCookbookBytes)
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

// walk lays one tree over the items so far.
type walk struct {
	*tree
	budget budget
	// open holds the folders being walked, so that a link back into one is noticed.
	open []string
}

func (w *walk) cookbooks(top *item) error {
	folders, err := w.findCookbooks()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		if err := w.add(top, folders[name], name); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) add(parent *item, path, name string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fmt.Errorf("%s is a link that leads nowhere; mend or remove it", w.show(path))
	}
	if inside, err := filepath.Rel(w.root, target); err != nil || !filepath.IsLocal(inside) {
		return fmt.Errorf("%s is a link to %s, outside the cookbooks' folder; put a copy in its place", w.show(path), target)
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	if err := cmp.Or(checkPath(name), w.budget.spend(&tar.Header{Name: name})); err != nil {
		return err
	}
	switch base := filepath.Base(name); {
	case info.IsDir() && slices.Contains(w.open, target):
		return fmt.Errorf("%s is a link to a folder that holds it; remove it", w.show(path))
	case info.IsDir():
		if below := parent.children[base]; below == nil || below.children == nil {
			parent.children[base] = &item{children: map[string]*item{}}
		}
		return w.addChildren(parent.children[base], target, name)
	case info.Mode().IsRegular():
		file := &item{path: target, shown: w.show(path), size: info.Size(), mode: 0o644}
		if info.Mode()&0o100 != 0 {
			file.mode = 0o755
		}
		parent.children[base] = file
		return nil
	}
	return fmt.Errorf("%s is not a file, folder or link; remove it", w.show(path))
}

func (w *walk) addChildren(into *item, folder, name string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	w.open = append(w.open, folder)
	defer func() { w.open = w.open[:len(w.open)-1] }()
	top := !strings.Contains(name, "/")
	for _, entry := range entries {
		// Beside metadata.rb, hidden things belong to tools, and may hold their
		// secrets. Further down they may be files that a recipe installs.
		if isLitter(entry.Name()) || top && strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := w.add(into, filepath.Join(folder, entry.Name()), name+"/"+entry.Name()); err != nil {
			return err
		}
	}
	return nil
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
