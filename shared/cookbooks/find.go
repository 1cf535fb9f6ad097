package cookbooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// tree is a source that lies in a folder.
type tree struct {
	// root has no links in it.
	root string
	// shown is the root in the user's words.
	shown string
	// local says that it is the user's own folder, and no download or archive.
	local bool
	// name is for a lone cookbook whose metadata gives none, if not the folder's.
	name string
	// only is the folder of the one cookbook that counts, which is called name, if the tree is of a Listing.
	only string
}

// ErrNoCookbook is in the error for a source that has none.
var ErrNoCookbook = errors.New("holds no cookbook")

// show spells a path as the user would.
func (t *tree) show(path string) string {
	return strings.TrimSuffix(t.shown, "/") + strings.TrimPrefix(path, t.root)
}

// findCookbooks maps each cookbook's name to its folder. A folder with only files or templates, as
// Ansible and Terraform also have, counts if its name is wanted. It also lists what it passed over.
func (t *tree) findCookbooks(wanted map[string]bool) (map[string]string, []LeftOut, error) {
	if t.only != "" {
		return map[string]string{t.name: t.only}, nil, nil
	}
	s := search{tree: t, wanted: wanted}
	candidates, err := s.cookbooksAt(t.root, maxWrappers)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the cookbooks: %w", err)
	}
	if len(candidates) == 0 {
		advice := "name a folder with a metadata.rb or recipes/, or the folder just above such folders"
		for _, list := range []string{"Berksfile", "Policyfile.lock.json"} {
			if t.local && exists(filepath.Join(t.root, list)) {
				advice += ", or its " + list
			}
		}
		return nil, nil, fmt.Errorf("%s %w; %s", t.shown, ErrNoCookbook, advice)
	}
	folders := map[string]string{}
	for _, folder := range candidates {
		name, err := t.cookbookName(folder)
		if err != nil {
			return nil, nil, err
		}
		if other, taken := folders[name]; taken {
			return nil, nil, fmt.Errorf("%s and %s are both the cookbook %q; remove or rename one", t.show(other), t.show(folder), name)
		}
		folders[name] = folder
	}
	return folders, s.passed, nil
}

// namedCookbooks has the names that the trees' cookbooks depend on, or take a file or template from.
func namedCookbooks(ctx context.Context, trees []*tree) map[string]bool {
	names := map[string]bool{}
	for _, t := range trees {
		if ctx.Err() != nil { // packing reports it
			break
		}
		folders, _, _ := t.findCookbooks(nil) // packing reports any fault
		for _, folder := range folders {
			for _, file := range topFiles[:2] {
				meta, _ := parseMetadata(file, readSmall(filepath.Join(folder, file)))
				for _, dependency := range meta.depends {
					names[dependency.Name] = true
				}
			}
			for _, file := range codeFiles(folder) {
				// This finds `cookbook 'a'`, `cookbook: 'a'` and `default['x']['template_cookbook'] = 'a'`.
				previous := ""
				for _, token := range tokenize(string(readSmall(filepath.Join(folder, file)))) {
					if token.kind == tokenLiteral && (strings.HasSuffix(previous, "cookbook") || previous == "depends") {
						names[token.text] = true
					}
					if token.kind != tokenMark || token.is(";") {
						previous = token.text
					}
				}
			}
		}
	}
	return names
}

// codeFiles lists the Ruby that Chef loads, by its path within the cookbook.
func codeFiles(folder string) (files []string) {
	for _, top := range slices.Concat(topFiles, codeFolders) {
		_ = fs.WalkDir(os.DirFS(folder), top, func(path string, _ fs.DirEntry, err error) error { // packing reports what cannot be read
			if err == nil && strings.HasSuffix(path, ".rb") {
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}

// readSmall returns nothing for what is not a regular file of a source file's size. Packing reports what cannot be read.
func readSmall(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxMetadataBytes {
		return nil
	}
	content, _ := os.ReadFile(path)
	return content
}

// maxWrappers allows for an archive's top folder, and the folder cookbooks inside it.
const maxWrappers = 2

// search is one look for a tree's cookbooks.
type search struct {
	*tree
	wanted map[string]bool
	passed []LeftOut
}

// cookbooksAt prefers those in a folder named cookbooks, then those at the top, then those inside the only other folder.
func (s *search) cookbooksAt(dir string, wrappers int) ([]string, error) {
	if holdsAny(dir, "metadata.rb", "metadata.json", "recipes/*.rb") {
		return []string{dir}, nil
	}
	entries, err := os.ReadDir(dir)
	var found, others []string
	for _, entry := range entries {
		switch folder := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), ".") || isLitter(entry.Name()) || isDataFolder(folder):
		case hasCode(folder), s.wanted[entry.Name()] && hasContent(folder):
			found = append(found, folder)
		case hasContent(folder):
			s.passed = append(s.passed, LeftOut{Path: s.show(folder), Why: "it has no metadata or Ruby, and no cookbook names it"})
		case entry.IsDir():
			others = append(others, folder)
		}
	}
	if usual := filepath.Join(dir, "cookbooks"); wrappers > 0 && slices.Contains(others, usual) {
		inside, err := s.cookbooksAt(usual, wrappers-1)
		if len(inside) == 0 {
			return found, err
		}
		for _, folder := range found {
			why := "the cookbooks are taken from " + s.show(usual) + "; move it there, or list it as a source of its own"
			s.passed = append(s.passed, LeftOut{Path: s.show(folder), Why: why, Warn: hasCode(folder)})
		}
		return inside, err
	}
	if wrappers > 0 && len(found) == 0 && len(others) == 1 {
		return s.cookbooksAt(others[0], wrappers-1)
	}
	return found, err
}

// hasCode does not insist on metadata, because Chef 11 did not.
func hasCode(folder string) bool {
	return holdsAny(folder, topFiles...) || slices.ContainsFunc(codeFolders, func(name string) bool { return holdsAny(folder, name+"/*.rb") })
}

func hasContent(folder string) bool { return holdsAny(folder, "templates/*", "files/*") }

func holdsAny(folder string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(folder), pattern)
		return len(found) > 0
	})
}

func (t *tree) cookbookName(folder string) (string, error) {
	name := filepath.Base(folder)
	if folder == t.root && t.name != "" {
		name = t.name
	}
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
		meta, err := parseMetadata(t.show(path), text)
		if err != nil {
			return "", err
		}
		if meta.name != "" {
			name = meta.name
		}
		break
	}
	if err := CheckName(name); err != nil {
		return "", fmt.Errorf("%s: %w", t.show(folder), err)
	}
	return name, nil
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
