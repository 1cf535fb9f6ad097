package cookbooks

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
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
	// readByCode and readByMetadata have the files, and whole folders, that the Ruby names from its own location.
	readByCode, readByMetadata map[string]bool
	// holding has the folders above those.
	holding map[string]bool
	// mentioned has a place in the code for each relative path that is a literal there.
	mentioned map[string]string
	folder    string
}

func (t *tree) belongingsOf(folder string) (b *belongings, err error) {
	b = &belongings{folder: folder, holding: map[string]bool{}, mentioned: map[string]string{}}
	if b.ignored, err = t.chefignore(folder); err != nil {
		return nil, err
	}
	b.readByMetadata = b.follow([]string{"metadata.rb"})
	b.readByCode = b.follow(slices.DeleteFunc(codeFiles(folder), func(file string) bool { return b.ignores(file) && file != "metadata.rb" }))
	for _, named := range []map[string]bool{b.readByCode, b.readByMetadata} {
		for name := range named {
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				b.holding[dir] = true
			}
		}
	}
	return b, nil
}

// follow returns what these Ruby files name, and what the Ruby among that names in turn.
func (b *belongings) follow(files []string) (named map[string]bool) {
	tokens, constants := map[string][]token{}, map[string]rubyValue{}
	for _, file := range files {
		tokens[file] = b.tokensOf(file)
	}
	// A file may use a constant of one that is read later, so all are read again until nothing is new.
	for known := -1; known < len(tokens)+len(constants); {
		known, named = len(tokens)+len(constants), map[string]bool{}
		for _, file := range slices.Sorted(maps.Keys(tokens)) {
			use := func(pattern string, foldersToo bool) { b.resolve(pattern, foldersToo, named) }
			reader := pathReader{file: file, tokens: tokens[file], constants: constants, locals: map[string]rubyValue{}, relativeToRoot: file == "metadata.rb", use: use}
			reader.statements()
		}
		for name := range named {
			_ = fs.WalkDir(os.DirFS(b.folder), name, func(file string, _ fs.DirEntry, _ error) error { // packing reports what cannot be read
				if _, read := tokens[file]; !read && strings.HasSuffix(file, ".rb") {
					tokens[file] = b.tokensOf(file)
				}
				return nil
			})
		}
	}
	return named
}

var upwards = regexp.MustCompile(`^(#\{[^{}]*\}/|/?\.\.?/)+`)

// tokensOf also notes the file's literals.
func (b *belongings) tokensOf(file string) []token {
	tokens := tokenize(string(readSmall(filepath.Join(b.folder, file))))
	for _, t := range tokens {
		text := t.interpolated
		if t.kind == tokenLiteral {
			text = t.text
		}
		if text = upwards.ReplaceAllString(text, ""); fs.ValidPath(text) && b.mentioned[text] == "" {
			b.mentioned[text] = fmt.Sprintf("%s:%d", file, t.line)
		}
	}
	return tokens
}

// resolve adds what a path or glob matches. A code folder is never named whole, and nothing at the top is by a wildcard alone, but Ruby.
func (b *belongings) resolve(pattern string, foldersToo bool, named map[string]bool) {
	add := func(name string) {
		if info, err := os.Stat(filepath.Join(b.folder, name)); err == nil && (!info.IsDir() || foldersToo && !slices.Contains(codeFolders, name)) {
			named[name] = true
		}
	}
	wild := strings.IndexAny(pattern, "*?[{"+computed)
	if wild < 0 {
		add(pattern)
		return
	}
	top, _, _ := strings.Cut(pattern, "/")
	matches, err := regexp.Compile("^" + dirGlobExpression(pattern) + "$")
	if err != nil || strings.HasPrefix(top, computed) || strings.Trim(top, "*.") == "" && !strings.HasSuffix(pattern, ".rb") {
		return
	}
	start := path.Dir(pattern[:wild] + "x")
	_ = fs.WalkDir(os.DirFS(b.folder), start, func(name string, entry fs.DirEntry, err error) error { // packing reports what cannot be read
		if err != nil || name == start {
			return nil //nolint:nilerr // as above
		}
		hidden := strings.HasPrefix(entry.Name(), ".") && !strings.Contains("/"+pattern, "/.")
		if !hidden && matches.MatchString(name) {
			add(name)
		}
		if entry.IsDir() && (hidden || !strings.Contains(pattern, "**") && strings.Count(name, "/") >= strings.Count(pattern, "/")) {
			return fs.SkipDir
		}
		return nil
	})
}

// excludes says why a file or folder, at this path within the cookbook, is not published, if it is not.
func (b *belongings) excludes(name string, isDir bool) (why string) {
	top, _, _ := strings.Cut(name, "/")
	base, isContent := path.Base(name), slices.Contains(contentFolders, top)
	named := b.readByCode[name] || b.readByMetadata[name] || b.holding[name]
	switch isCode := slices.Contains(codeFolders, top); {
	case !isDir && (slices.Contains(topFiles[:2], name) || b.readByMetadata[name]):
		return "" // without these the cookbook does not load, whatever chefignore says
	case !isDir && b.ignores(name):
		return "chefignore lists it"
	case named:
	case strings.HasSuffix(base, "~") || strings.HasPrefix(base, "#") && strings.HasSuffix(base, "#"):
		return "it is an editor's copy"
	case isContent, !isDir && recipeIn(name) != "":
	case !isCode && !slices.Contains(topFiles, name) && !b.inNamedFolder(name):
		return "it is no part of a cookbook"
	case strings.HasPrefix(base, "."):
		return "it is hidden, and not under files or templates"
	case isCode && !isDir && !strings.HasSuffix(base, ".rb") && !b.inNamedFolder(name):
		return "it is not Ruby, and no code names its path"
	}
	return ""
}

func (b *belongings) inNamedFolder(name string) bool {
	dir := path.Dir(name)
	return dir != "." && (b.readByCode[dir] || b.readByMetadata[dir] || b.inNamedFolder(dir))
}

func (b *belongings) ignores(name string) bool {
	return slices.ContainsFunc(b.ignored, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}

// mention returns a place in the code that may mean this path or something within it, or "". What chefignore lists is left out on purpose.
func (b *belongings) mention(name string) string {
	if b.ignores(name) || b.ignores(name+"/") {
		return ""
	}
	places := []string{b.mentioned[name], b.mentioned[strings.TrimSuffix(name, ".rb")]}
	if top, within, _ := strings.Cut(name, "/"); slices.Contains(codeFolders, top) {
		places = append(places, b.mentioned[within])
	}
	for text, place := range b.mentioned {
		if strings.HasPrefix(text, name+"/") && (exists(filepath.Join(b.folder, text)) || exists(filepath.Join(b.folder, text+".rb"))) {
			places = append(places, place)
		}
	}
	return slices.Max(places)
}

func exists(path string) bool { _, err := os.Lstat(path); return err == nil }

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
