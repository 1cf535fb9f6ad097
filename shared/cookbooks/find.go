package cookbooks

import (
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
}

// show spells a path as the user would.
func (t *tree) show(path string) string {
	return strings.TrimSuffix(t.shown, "/") + strings.TrimPrefix(path, t.root)
}

// findCookbooks maps each cookbook's name to its folder.
func (t *tree) findCookbooks() (map[string]string, error) {
	candidates, err := cookbooksAt(t.root, maxWrappers)
	if err != nil {
		return nil, fmt.Errorf("reading the cookbooks: %w", err)
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("%s holds no cookbook; name a folder with a metadata.rb or recipes/, or the folder just above such folders", t.shown)
	}
	folders := map[string]string{}
	for _, folder := range candidates {
		name, err := t.cookbookName(folder)
		if err != nil {
			return nil, err
		}
		if other, taken := folders[name]; taken {
			return nil, fmt.Errorf("%s and %s are both the cookbook %q; remove or rename one", t.show(other), t.show(folder), name)
		}
		folders[name] = folder
	}
	return folders, nil
}

// maxWrappers allows for an archive's top folder, and the folder cookbooks inside it.
const maxWrappers = 2

// cookbooksAt looks inside a folder named cookbooks, or inside the only folder, if there is none at the top.
func cookbooksAt(dir string, wrappers int) ([]string, error) {
	if holdsAny(dir, "metadata.rb", "metadata.json", "recipes/*.rb") {
		return []string{dir}, nil
	}
	entries, err := os.ReadDir(dir)
	var found, others []string
	for _, entry := range entries {
		switch folder := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), ".") || isLitter(entry.Name()) || isDataFolder(folder):
		case isCookbook(folder):
			found = append(found, folder)
		case entry.IsDir():
			others = append(others, folder)
		}
	}
	switch usual := filepath.Join(dir, "cookbooks"); {
	case len(found) > 0 || wrappers == 0:
	case slices.Contains(others, usual):
		return cookbooksAt(usual, wrappers-1)
	case len(others) == 1:
		return cookbooksAt(others[0], wrappers-1)
	}
	return found, err
}

// isCookbook does not insist on metadata, because Chef 11 did not.
func isCookbook(folder string) bool {
	return holdsAny(folder, "metadata.rb", "metadata.json", "recipes/*.rb", "attributes/*.rb",
		"libraries/*.rb", "definitions/*.rb", "resources/*.rb", "providers/*.rb", "templates/*", "files/*")
}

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
	if err := checkName(name); err != nil {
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
