package repofiles

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/shared/spelling"
)

var (
	describedKeys = []string{"name", "description", "default_attributes", "override_attributes", "json_class", "chef_type"}
	knownKeys     = map[string][]string{
		"role":        append([]string{"run_list", "recipes", "env_run_lists", "policy_name"}, describedKeys...),
		"environment": append([]string{"cookbook_versions"}, describedKeys...),
	}
)

// ignoredKeys are no faults, since Chef passed over them too. A key such as _comment is meant to be passed over.
func ignoredKeys(files []*file) (warnings []string) {
	for _, f := range files {
		var members map[string]json.RawMessage
		_ = json.Unmarshal([]byte(f.Text), &members) // that fault is reported elsewhere
		for _, key := range slices.Sorted(maps.Keys(members)) {
			known := slices.ContainsFunc(knownKeys[f.Kind], func(name string) bool { return strings.EqualFold(name, key) })
			if !known && strings.TrimLeft(key, "_#/") == key {
				warnings = append(warnings, fmt.Sprintf("%s: the key %.80q has no effect, as no %s has it%s", f.Path, key, f.Kind, spelling.Hint(key, knownKeys[f.Kind])))
			}
		}
	}
	return warnings
}

// ignoredFiles names what looks like a role, an environment or an item, but is not read.
func ignoredFiles(folder string) (warnings []string) {
	for _, top := range []string{"roles", "environments", "data_bags"} {
		_ = fs.WalkDir(os.DirFS(filepath.Join(folder, top)), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || name == "." { // reading reports the error
				return err
			}
			path, kind, outsideBags := filepath.Join(folder, top, name), filepath.Ext(name), top == "data_bags" && name == entry.Name()
			target, err := os.Stat(path)
			why := ""
			switch {
			case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
				return fs.SkipDir
			case strings.HasPrefix(entry.Name(), ".") || entry.IsDir():
			case err == nil && target.IsDir():
				if !outsideBags {
					why = "it is a link to a folder; link its files instead"
				}
			case kind == ".yml" || kind == ".yaml":
				why = "it is YAML; convert it to JSON"
			case kind == ".json" && outsideBags:
				why = "it is in no bag; move it to data_bags/BAG/"
			}
			if why != "" {
				warnings = append(warnings, path+" is not published, as "+why)
			}
			return nil
		})
	}
	return warnings
}
