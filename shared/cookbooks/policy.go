package cookbooks

import (
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Policy is what a Policyfile.lock.json says besides its cookbooks.
type Policy struct {
	Name string
	// RunList and each of NamedRunLists have items such as recipe[shop::web].
	RunList       []string
	NamedRunLists map[string][]string
	// Default and Override are JSON objects, or nil.
	Default, Override json.RawMessage
}

// HasIdentifier reports whether a cookbook's files are those that a policy's lock has this identifier for.
// Chef 12 counted the files at the top and in a cookbook's own folders. Later releases count all but hidden folders at the top.
func (l Listed) HasIdentifier(identifier string) (bool, error) {
	ignored, err := l.tree().chefignore(l.Folder)
	if err != nil {
		return false, err
	}
	root, err := os.OpenRoot(l.Folder)
	if err != nil {
		return false, err
	}
	defer root.Close()
	var names []string
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() && name[0] == '.' {
			return fs.SkipDir
		}
		if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() && !(&belongings{ignored: ignored}).ignores(name) {
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	slices.Sort(names)
	older, newer := sha1.New(), sha1.New()
	for _, name := range names {
		file, err := root.Open(name)
		if err != nil {
			return false, err
		}
		sum := md5.New()
		_, err = io.Copy(sum, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return false, err
		}
		line := fmt.Appendf(nil, "%s:%x\n", name, sum.Sum(nil))
		newer.Write(line)
		if top, _, inFolder := strings.Cut(name, "/"); !inFolder || slices.Contains(codeFolders, top) || slices.Contains(contentFolders, top) {
			older.Write(line)
		}
	}
	return identifier == hex.EncodeToString(newer.Sum(nil)) || identifier == hex.EncodeToString(older.Sum(nil)), nil
}
