package cookbooks

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"muster/shared/protocol"
)

// Read checks an archive that nobody vouches for, and lists what it holds. It reads
// to the end of the stream, and keeps only names and metadata in memory.
func Read(archive io.Reader) (*Index, error) {
	unzipped, err := gzip.NewReader(&capped{archive, protocol.MaxCookbookBytes, errTooBig})
	if err != nil {
		return nil, damaged(err)
	}
	// Headers and padding come on top of the files' contents.
	stream := &capped{unzipped, protocol.MaxCookbookUnpackedBytes + protocol.MaxCookbookFiles*4096, errUnpacked}
	entries := tar.NewReader(stream)
	r := reading{
		index: &Index{Format: indexFormat, Cookbooks: map[string]*Cookbook{}},
		kinds: map[string]byte{}, links: map[string]string{}, metadata: map[string]metadata{},
	}
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, damaged(err)
		}
		if err := r.add(header, entries); err != nil {
			return nil, err
		}
	}
	// The gzip checksum comes after the tar's end.
	if _, err := io.Copy(io.Discard, stream); err != nil {
		return nil, damaged(err)
	}
	return r.finish()
}

func damaged(err error) error {
	if errors.Is(err, errTooBig) || errors.Is(err, errUnpacked) {
		return err
	}
	return fmt.Errorf("the cookbooks' archive is not a whole gzipped tar: %w", err)
}

type reading struct {
	index        *Index
	budget       budget
	kinds        map[string]byte     // by path, with the folders that paths imply
	links        map[string]string   // by path
	metadata     map[string]metadata // by path
	dependencies int
}

func (r *reading) add(header *tar.Header, content io.Reader) error {
	if err := r.budget.spend(header); err != nil {
		return err
	}
	// The clone lets go of the extended header that the name may be a part of.
	name := strings.Clone(strings.TrimSuffix(header.Name, "/"))
	if err := checkPath(name); err != nil {
		return err
	}
	if err := r.place(name, header.Typeflag); err != nil {
		return err
	}
	book, inner, _ := strings.Cut(name, "/")
	if inner == "" && header.Typeflag != tar.TypeDir {
		return fmt.Errorf("%q is at the top of the archive, where only cookbooks' folders belong", name)
	}
	if r.index.Cookbooks[book] == nil {
		if err := CheckName(book); err != nil {
			return err
		}
		r.index.Cookbooks[book] = &Cookbook{Version: "0.0.0"}
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return nil
	case tar.TypeReg:
		r.index.Files++
	case tar.TypeSymlink:
		r.links[name] = strings.Clone(header.Linkname)
	default:
		return fmt.Errorf("%q is not a file, folder or symbolic link", name)
	}
	if recipe, c := recipeIn(inner), r.index.Cookbooks[book]; recipe != "" {
		c.Recipes = append(c.Recipes, recipe)
		if inner != "recipes/"+recipe+".rb" {
			if c.NewerRecipes == nil {
				c.NewerRecipes = map[string]string{}
			}
			c.NewerRecipes[recipe] = inner
		}
	}
	if inner == "metadata.rb" || inner == "metadata.json" {
		return r.addMetadata(name, header, content)
	}
	return nil
}

// place refuses an entry that would replace another, or be written through a link.
func (r *reading) place(name string, kind byte) error {
	if was, seen := r.kinds[name]; seen && (was != tar.TypeDir || kind != tar.TypeDir) {
		return fmt.Errorf("%q is in the archive twice", name)
	}
	r.kinds[name] = kind
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if was, seen := r.kinds[parent]; seen {
			if was != tar.TypeDir {
				return fmt.Errorf("%q lies under %q, which is not a folder", name, parent)
			}
			break
		}
		if err := r.budget.spend(&tar.Header{Name: parent}); err != nil {
			return err
		}
		r.kinds[parent] = tar.TypeDir
	}
	return nil
}

func (r *reading) addMetadata(name string, header *tar.Header, content io.Reader) error {
	if header.Typeflag != tar.TypeReg || header.Size > maxMetadataBytes {
		return fmt.Errorf("%s must be a plain file of at most %d MiB", name, maxMetadataBytes>>20)
	}
	text, err := io.ReadAll(content)
	if err != nil {
		return damaged(err)
	}
	meta, err := parseMetadata(name, text)
	if err != nil {
		return err
	}
	if r.dependencies += len(meta.depends) + len(meta.chefVersions); r.dependencies > maxDependencies {
		return fmt.Errorf("the cookbooks have over the limit of %d dependencies", maxDependencies)
	}
	r.metadata[name] = meta
	return nil
}

func (r *reading) finish() (*Index, error) {
	if len(r.index.Cookbooks) == 0 {
		return nil, errors.New("the archive holds no cookbook")
	}
	for _, link := range slices.Sorted(maps.Keys(r.links)) {
		if !r.staysInside(link) {
			return nil, fmt.Errorf("%q is a link to %.200q, which leaves the cookbooks' folder or goes round in a circle", link, r.links[link])
		}
	}
	for _, name := range r.index.names() {
		book := r.index.Cookbooks[name]
		slices.Sort(book.Recipes)
		book.Recipes = slices.Compact(book.Recipes)
		maps.DeleteFunc(book.NewerRecipes, func(recipe, _ string) bool { _, plain := r.kinds[name+"/recipes/"+recipe+".rb"]; return plain })
		meta, found := r.metadata[name+"/metadata.rb"]
		if !found {
			if meta, found = r.metadata[name+"/metadata.json"]; !found {
				continue
			}
		}
		if meta.name != "" && meta.name != name {
			return nil, fmt.Errorf("the folder %q holds the cookbook %q; the two names must agree", name, meta.name)
		}
		book.Version, book.Depends, book.ChefVersions = meta.version, meta.depends, meta.chefVersions
	}
	return r.index, nil
}

// staysInside follows a link as the kernel would. Cleaning its text is not enough,
// because ".." after another link starts from that link's target.
func (r *reading) staysInside(link string) bool {
	at, ahead := ".", strings.Split(link, "/")
	for hops := 0; len(ahead) > 0; {
		step := ahead[0]
		ahead = ahead[1:]
		next := path.Join(at, step)
		if next == ".." {
			return false
		}
		target, isLink := r.links[next]
		if !isLink {
			at = next
			continue
		}
		if hops++; hops > 8 || target == "" || len(target) > maxPathBytes || path.IsAbs(target) {
			return false
		}
		ahead = append(strings.Split(target, "/"), ahead...)
	}
	return true
}
