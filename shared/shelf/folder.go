package shelf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/shared/cookbooks"
	"muster/shared/textfile"
)

const maxFileBytes = 4 << 20

// inside returns a path without its links, or "" if it does not exist or is not within root. It does not say which, so nothing is learned of the outside.
func inside(root, path string) string {
	target, err := filepath.EvalSymlinks(path)
	if within, relErr := filepath.Rel(root, target); err != nil || relErr != nil || !filepath.IsLocal(within) {
		return ""
	}
	return target
}

// ReadText reads a Berksfile or a lock. The error for one that is missing is fs.ErrNotExist.
func (s *Shelf) ReadText(path, shown string) (string, error) {
	if _, err := os.Lstat(path); err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || s.Within != "" && inside(s.Within, path) == "" {
		return "", fmt.Errorf("%s is neither a file nor a link to one that may be read", shown)
	}
	content, err := textfile.Bytes(path, maxFileBytes)
	if err != nil {
		return "", err
	}
	return textfile.Decode(shown, content)
}

// local finds the folder that a file names. The file lies in dir, which the user calls shownDir.
func (s *Shelf) local(dir, shownDir, path string) (book cookbooks.Listed, err error) {
	whole, shown := filepath.Clean(path), path
	if !filepath.IsAbs(path) {
		whole, shown = filepath.Join(dir, path), filepath.Join(shownDir, path)
	}
	if s.Within != "" {
		if book = (cookbooks.Listed{Root: s.Within, Shown: ".", Folder: inside(s.Within, whole)}); book.Folder == "" {
			return book, fmt.Errorf("%.200q is not a folder within the source, and the control plane reads no other", path)
		}
		return book, nil
	}
	folder, err := filepath.EvalSymlinks(whole)
	if errors.Is(err, fs.ErrNotExist) {
		return book, fmt.Errorf("there is no folder %s", shown)
	} else if err != nil {
		return book, fmt.Errorf("%s cannot be reached, perhaps for a link that leads back to itself: %w", shown, err)
	}
	if inside(dir, folder) != "" {
		return cookbooks.Listed{Root: dir, Shown: shownDir, Folder: folder, Local: true}, nil
	}
	return cookbooks.Listed{Root: folder, Shown: shown, Folder: folder, Local: true}, nil
}

var errNoMetadata = errors.New("is not a cookbook, as it has no metadata.rb or metadata.json")

// metadataOf reads the first of these files that a cookbook has, and returns its path too.
func metadataOf(book cookbooks.Listed, files ...string) (meta cookbooks.Metadata, path string, err error) {
	for _, file := range files {
		path = filepath.Join(book.Folder, file)
		if info, err := os.Stat(inside(book.Root, path)); err == nil && info.Mode().IsRegular() {
			meta, err = cookbooks.ReadMetadata(path, book.Show(path))
			return meta, path, err
		}
	}
	return meta, "", fmt.Errorf("%s %w", book.Show(book.Folder), errNoMetadata)
}

// describe reads a cookbook that is on the disk. With an empty name it takes the metadata's. Locked, if it is
// not nil, stands in for what only Ruby could tell, and fixed says that it is of these very files.
func (s *Shelf) describe(ctx context.Context, book cookbooks.Listed, name string, locked *release, fixed bool) (*release, error) {
	meta, path, err := metadataOf(book, "metadata.rb", "metadata.json")
	if err != nil {
		return nil, err
	}
	unknown := strings.HasSuffix(path, ".rb") && (meta.Computed() || name+meta.Name == "")
	believe := unknown && locked != nil && (fixed || s.Evaluate == nil)
	if unknown && !believe {
		if s.Evaluate == nil {
			return nil, fmt.Errorf("%s computes its version or a dependency, and the lock does not have the cookbook", book.Show(path))
		}
		if meta, err = s.Evaluate(ctx, path, book.Show(path)); err != nil {
			return nil, err
		}
	}
	if name != "" && meta.Name != "" && meta.Name != name {
		return nil, fmt.Errorf("%s holds the cookbook %q, not %q; use the name in its metadata", book.Show(book.Folder), meta.Name, name)
	}
	r := &release{name: cmp.Or(name, meta.Name, filepath.Base(book.Folder)), book: book}
	if believe {
		r.version, r.needs = locked.version, locked.needs
		return r, nil
	}
	var ok bool
	if r.version, ok = cookbooks.ParseVersion(meta.Version); !ok {
		return nil, fmt.Errorf("%s: %.80q is not a version such as 1.2.3", book.Show(path), meta.Version)
	}
	for _, dep := range meta.Depends {
		needs, err := needsOf(dep.Name, dep.Constraints)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", book.Show(path), dep.Line, err)
		}
		r.needs = append(r.needs, needs...)
	}
	return r, nil
}

// takeArchive finds the cookbook at the top of an unpacked archive or in its one folder, and checks that it is this release.
func (r *release) takeArchive(folder string) (err error) {
	book := cookbooks.Listed{Shown: r.name + "-" + r.version.String()}
	if book.Root, err = filepath.EvalSymlinks(folder); err != nil {
		return err
	}
	book.Folder = book.Root
	// A Supermarket goes by the JSON.
	meta, _, err := metadataOf(book, "metadata.json", "metadata.rb")
	entries, _ := os.ReadDir(book.Root) // it was just made
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() || strings.HasPrefix(e.Name(), ".") || strings.HasPrefix(e.Name(), "PaxHeader") || e.Name() == "__MACOSX"
	})
	if errors.Is(err, errNoMetadata) && len(entries) == 1 {
		book.Root = filepath.Join(book.Root, entries[0].Name())
		book.Folder = book.Root
		meta, _, err = metadataOf(book, "metadata.json", "metadata.rb")
	}
	if err != nil {
		return err
	}
	if version, known := cookbooks.ParseVersion(meta.Version); known && version != r.version || meta.Name != "" && meta.Name != r.name {
		return fmt.Errorf("the archive holds %.200q instead", meta.Name+" "+meta.Version)
	}
	r.book = book
	return nil
}

func (r *release) listed() cookbooks.Listed {
	book := r.book
	book.Name, book.Version = r.name, r.version
	return book
}
