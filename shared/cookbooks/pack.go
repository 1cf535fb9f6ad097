// Package cookbooks packs a folder of Chef cookbooks into the archive that hosts
// run, and checks such an archive without running any of its code.
package cookbooks

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/shared/protocol"
)

// Pack archives dir, which is one cookbook or holds a folder for each. The result
// depends only on names, contents and executable bits. Each cookbook goes under the
// name in its metadata. A link is stored as what it points to, which must be inside dir.
func Pack(dir string) (archive []byte, err error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the cookbooks: %w", err)
	}
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	p := &packer{root: root, shown: dir, out: &out, tar: tar.NewWriter(zipper)}
	folders, err := p.findCookbooks()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		if err := p.add(folders[name], name); err != nil {
			return nil, err
		}
	}
	if err := p.tar.Close(); err != nil {
		return nil, err
	}
	if err := zipper.Close(); err != nil {
		return nil, err
	}
	if out.Len() > protocol.MaxCookbookBytes {
		return nil, errTooBig
	}
	return out.Bytes(), nil
}

type packer struct {
	root, shown string
	out         *bytes.Buffer
	tar         *tar.Writer
	budget      budget
	// open holds the folders being walked, so that a link back into one is noticed.
	open []string
}

// show spells a path as the user would.
func (p *packer) show(path string) string {
	return filepath.Join(p.shown, strings.TrimPrefix(path, p.root))
}

// findCookbooks maps each cookbook's name to its folder.
func (p *packer) findCookbooks() (map[string]string, error) {
	candidates := []string{p.root}
	if !holdsAny(p.root, "metadata.rb", "metadata.json", "recipes/*.rb") {
		entries, err := os.ReadDir(p.root)
		if err != nil {
			return nil, fmt.Errorf("reading the cookbooks: %w", err)
		}
		candidates = nil
		for _, entry := range entries {
			folder := filepath.Join(p.root, entry.Name())
			if !strings.HasPrefix(entry.Name(), ".") && !isLitter(entry.Name()) && isCookbook(folder) {
				candidates = append(candidates, folder)
			}
		}
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("%s holds no cookbook; name a folder with a metadata.rb or recipes/, or the folder just above such folders", p.shown)
	}
	folders := map[string]string{}
	for _, folder := range candidates {
		name, err := p.cookbookName(folder)
		if err != nil {
			return nil, err
		}
		if other, taken := folders[name]; taken {
			return nil, fmt.Errorf("%s and %s are both the cookbook %q; remove or rename one", p.show(other), p.show(folder), name)
		}
		folders[name] = folder
	}
	return folders, nil
}

// isCookbook does not insist on metadata, because Chef 11 did not.
func isCookbook(folder string) bool {
	return holdsAny(folder, "metadata.rb", "metadata.json", "recipes/*.rb", "attributes/*.rb",
		"libraries/*.rb", "definitions/*.rb", "resources/*.rb", "providers/*.rb", "templates/default", "files/default")
}

func holdsAny(folder string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(folder), pattern)
		return len(found) > 0
	})
}

func (p *packer) cookbookName(folder string) (string, error) {
	name := filepath.Base(folder)
	for _, file := range []string{"metadata.rb", "metadata.json"} {
		path := filepath.Join(folder, file)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxMetadataBytes {
			continue // add and Read say what is wrong with it
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		meta, err := parseMetadata(p.show(path), text)
		if err != nil {
			return "", err
		}
		if meta.name != "" {
			name = meta.name
		}
		break
	}
	if err := checkName(name); err != nil {
		return "", fmt.Errorf("%s: %w", p.show(folder), err)
	}
	return name, nil
}

func (p *packer) add(path, name string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fmt.Errorf("%s is a link that leads nowhere; mend or remove it", p.show(path))
	}
	if inside, err := filepath.Rel(p.root, target); err != nil || !filepath.IsLocal(inside) {
		return fmt.Errorf("%s is a link to %s, outside the cookbooks' folder; put a copy in its place", p.show(path), target)
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	if err := checkPath(name); err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o755, ModTime: time.Unix(0, 0)}
	switch {
	case info.IsDir():
		if slices.Contains(p.open, target) {
			return fmt.Errorf("%s is a link to a folder that holds it; remove it", p.show(path))
		}
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
		if err := p.writeHeader(header); err != nil {
			return err
		}
		return p.addChildren(target, name)
	case info.Mode().IsRegular():
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
		if info.Mode()&0o100 == 0 {
			header.Mode = 0o644
		}
		if err := p.writeHeader(header); err != nil {
			return err
		}
		return p.addContent(target)
	}
	return fmt.Errorf("%s is not a file, folder or link; remove it", p.show(path))
}

func (p *packer) writeHeader(header *tar.Header) error {
	if p.out.Len() > protocol.MaxCookbookBytes {
		return errTooBig
	}
	if err := p.budget.spend(header); err != nil {
		return err
	}
	return p.tar.WriteHeader(header)
}

func (p *packer) addChildren(folder, name string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	p.open = append(p.open, folder)
	defer func() { p.open = p.open[:len(p.open)-1] }()
	top := !strings.Contains(name, "/")
	for _, entry := range entries {
		// Beside metadata.rb, hidden things belong to tools, and may hold their
		// secrets. Further down they may be files that a recipe installs.
		if isLitter(entry.Name()) || top && strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := p.add(filepath.Join(folder, entry.Name()), name+"/"+entry.Name()); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) addContent(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = io.Copy(p.tar, file); err == nil {
		err = p.tar.Flush()
	}
	if err != nil {
		return fmt.Errorf("packing %s, which may have changed meanwhile: %w", p.show(path), err)
	}
	return nil
}

// isLitter recognises what version control, editors and desktops leave behind.
func isLitter(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", ".bzr", ".DS_Store", "__MACOSX", "Thumbs.db":
		return true
	}
	return strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".#") ||
		strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".swp")
}
