package cookbooks

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// walk lays one tree over the items so far.
type walk struct {
	*tree
	budget budget
	// open holds the folders being walked, so that a link back into one is noticed.
	open    []string
	secrets secretFiles
	// book is the cookbook being walked.
	book    *belongings
	leftOut *[]LeftOut
}

// LeftOut is a file or folder within a cookbook's folder that is not published.
type LeftOut struct {
	Path, Why string
	// Warn says that a recipe may miss it.
	Warn bool `json:",omitempty"`
}

// cookbooks takes a folder without code only if it overlays an earlier source's cookbook, or is one of those named.
func (w *walk) cookbooks(top *item, named map[string]bool) error {
	wanted := maps.Clone(named)
	for name := range top.children {
		wanted[name] = true
	}
	folders, passed, err := w.findCookbooks(wanted)
	if err != nil {
		return err
	}
	*w.leftOut = append(*w.leftOut, passed...)
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		if w.book, err = w.belongingsOf(folders[name]); err != nil {
			return err
		}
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
	if why := w.private(target, info); why != "" {
		*w.leftOut = append(*w.leftOut, LeftOut{w.show(path), why, true})
		return nil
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
	for _, entry := range entries {
		_, within, _ := strings.Cut(name+"/"+entry.Name(), "/")
		path := filepath.Join(folder, entry.Name())
		if isLitter(entry.Name()) {
			continue
		}
		info, err := os.Stat(path) // add reports a link that leads nowhere
		if why := w.book.excludes(within, err == nil && info.IsDir()); why != "" {
			left := LeftOut{Path: w.show(path), Why: why}
			if place := w.book.mention(within); place != "" && err == nil && w.private(path, info) == "" {
				left.Why, left.Warn = why+"; if "+place+" reads it, build its path from __dir__ or move it under files/", true
			}
			*w.leftOut = append(*w.leftOut, left)
			continue
		}
		if err := w.add(into, path, name+"/"+entry.Name()); err != nil {
			return err
		}
	}
	return nil
}

// private says why a file or folder must reach no host, if it must not.
func (w *walk) private(path string, info fs.FileInfo) (why string) {
	if why := w.secrets.cover(path, info); why != "" {
		return why
	}
	// A link may lead to anywhere inside such a folder, so its parents count, as far as one that is being walked.
	for dir := path; dir != w.root && !slices.Contains(w.open, dir); dir = filepath.Dir(dir) {
		if (dir != path || info.IsDir()) && isDataFolder(dir) {
			return "it is among the data of a Muster server or agent"
		}
	}
	return ""
}

// isDataFolder recognises a server's data folder, an operator's copy of its key, and an agent's state.
func isDataFolder(dir string) bool {
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	return has("muster.db") || has("credentials") && has("endpoint") || has("identity.json") && filepath.Base(dir) == "muster"
}
