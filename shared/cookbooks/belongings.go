package cookbooks

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/shared/textfile"
)

var (
	// codeFolders hold a cookbook's Ruby, and contentFolders what recipes install.
	codeFolders    = []string{"attributes", "definitions", "libraries", "ohai", "providers", "recipes", "resources"}
	contentFolders = []string{"files", "templates"}
	// topFiles are those that Chef itself reads beside these folders.
	topFiles = []string{"metadata.rb", "metadata.json", "recipe.rb", "attributes.rb"}
)

// belongings says which files in a cookbook's folder belong to it. The folder may be a whole repository, with keys, state and notes.
type belongings struct {
	// ignored has the patterns of the chefignore that applies.
	ignored []*regexp.Regexp
	// readByCode and readByMetadata have the words in the lines that may name a file beside the code itself.
	readByCode, readByMetadata map[string]bool
}

func (t *tree) belongingsOf(folder string) (b *belongings, err error) {
	b = &belongings{readByCode: map[string]bool{}, readByMetadata: map[string]bool{}}
	if b.ignored, err = t.chefignore(folder); err != nil {
		return nil, err
	}
	noteNames(b.readByMetadata, filepath.Join(folder, "metadata.rb"), "__FILE__", "__dir__", "require_relative", "File.", "IO.")
	for _, pattern := range append([]string{"recipe.rb", "attributes.rb"}, codeFolders...) {
		_ = filepath.WalkDir(filepath.Join(folder, pattern), func(path string, _ fs.DirEntry, _ error) error { // packing reports what cannot be read
			if strings.HasSuffix(path, ".rb") {
				noteNames(b.readByCode, path, "__FILE__", "__dir__", "require_relative")
			}
			return nil
		})
	}
	return b, nil
}

// noteNames adds the parts of the quoted paths in those lines of a Ruby file that have one of the marks.
func noteNames(names map[string]bool, path string, marks ...string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxMetadataBytes {
		return
	}
	code, _ := os.ReadFile(path) // packing reports what cannot be read
	for line := range bytes.Lines(code) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) || !slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) }) {
			continue
		}
		for _, word := range strings.FieldsFunc(string(line), func(c rune) bool { return strings.ContainsRune(`'"/`, c) }) {
			names[word], names[word+".rb"] = true, true
		}
	}
}

// excludes says why an entry, at this path within the cookbook, is not published, if it is not.
func (b *belongings) excludes(path string, entry fs.DirEntry) (why string) {
	top, _, nested := strings.Cut(path, "/")
	switch {
	case !nested && (slices.Contains(topFiles[:2], top) || b.readByMetadata[top] && !entry.IsDir()):
		return "" // without these the cookbook does not load, whatever chefignore says
	case !nested && !slices.Contains(slices.Concat(codeFolders, contentFolders, topFiles), top) && !b.readByCode[top] && !b.readByMetadata[top]:
		return "it is no part of a cookbook"
	case strings.HasPrefix(entry.Name(), ".") && !slices.Contains(contentFolders, top) && !b.readByCode[entry.Name()]:
		return "it is hidden, and not under files or templates"
	case !entry.IsDir() && slices.ContainsFunc(b.ignored, func(pattern *regexp.Regexp) bool { return pattern.MatchString(path) }):
		return "chefignore lists it"
	}
	return ""
}

// chefignore reads the nearest one: the cookbook's own, or that of one of the two folders above it. For a source that was fetched, it looks no higher than that.
func (t *tree) chefignore(folder string) (patterns []*regexp.Regexp, err error) {
	for range 3 {
		text, err := textfile.Read(filepath.Join(folder, "chefignore"), maxMetadataBytes)
		if errors.Is(err, fs.ErrNotExist) && (t.local || folder != t.root) {
			folder = filepath.Dir(folder)
			continue
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for n, line := range strings.Split(text, "\n") {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
				pattern, err := regexp.Compile(globExpression(line))
				if err != nil {
					return nil, fmt.Errorf("%s:%d: %.80q is not a valid pattern", t.show(filepath.Join(folder, "chefignore")), n+1, line)
				}
				patterns = append(patterns, pattern)
			}
		}
		break
	}
	return patterns, nil
}

// globExpression translates a pattern of Ruby's File.fnmatch?, without flags: its wildcards match a slash too.
func globExpression(glob string) string {
	parts := regexp.MustCompile(`\\.|\[[!^]?(?:\\.|[^\]\\])+\]|.`)
	return "(?s)^" + parts.ReplaceAllStringFunc(glob, func(part string) string {
		switch {
		case part == "*":
			return ".*"
		case part == "?":
			return "."
		case len(part) > 1 && part[0] == '\\':
			return regexp.QuoteMeta(part[1:])
		case len(part) > 1 && part[0] == '[':
			return strings.Replace(part, "[!", "[^", 1)
		}
		return regexp.QuoteMeta(part)
	}) + "$"
}
