// Package repofiles reads the roles, environments and data bags in the folder of a chef-repo.
package repofiles

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/shared/chefrepo"
	"muster/shared/protocol"
	"muster/shared/textfile"
)

// ErrNoFolder is in the error for a chef-repo that is not there.
var ErrNoFolder = errors.New("there is no folder")

// file is one role, environment or item.
type file struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
	Text string `json:"text"`
	// fault names the file.
	fault error
}

func (f *file) isRuby() bool { return filepath.Ext(f.Path) == ".rb" }

func (f *file) stem() string { return strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path)) }

// Decode reads a JSON object into a struct. Its error has the path, and quotes no value.
func Decode(path, text string, into any) error {
	err := json.Unmarshal([]byte(text), into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:min(int(syntax.Offset), len(text))]
		return fmt.Errorf("%s:%d: this is not valid JSON, which has no comments and no comma before a closing bracket: %w", path, 1+strings.Count(strings.TrimRight(before, "\n"), "\n"), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%s: %s cannot hold a JSON %s; write it as knife does", path, wrong.Field[strings.LastIndex(wrong.Field, ".")+1:], wrong.Value)
	}
	if err != nil || !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return fmt.Errorf("%s: this must be one JSON object", path)
	}
	return nil
}

// Read reads all that is under roles/, environments/ and data_bags/. Its error has a line for each file that is wrong.
func Read(ctx context.Context, folder string) (repo protocol.ChefRepo, warnings []string, err error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return repo, nil, fmt.Errorf("%w %s; name the one that holds roles/, environments/ and data_bags/", ErrNoFolder, folder)
	}
	roles, rolesErr := list("role", filepath.Join(folder, "roles"))
	environments, environmentsErr := list("environment", filepath.Join(folder, "environments"))
	if err := cmp.Or(rolesErr, environmentsErr); err != nil {
		return repo, nil, err
	}
	if err := evaluate(ctx, slices.DeleteFunc(slices.Concat(roles, environments), func(f *file) bool { return !f.isRuby() || f.fault != nil })); err != nil {
		return repo, nil, err
	}
	var faults [3]error
	repo.Roles, faults[0] = byName(roles, readRole)
	repo.Environments, faults[1] = byName(environments, readEnvironment)
	repo.DataBags, faults[2] = readBags(filepath.Join(folder, "data_bags"))
	return repo, append(ignoredFiles(folder), ignoredKeys(slices.Concat(roles, environments))...), errors.Join(faults[:]...)
}

// list reads the JSON and Ruby files in and below a folder, which need not exist. As in Chef, NAME.json hides NAME.rb.
func list(kind, folder string) (files []*file, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		f := &file{Kind: kind, Path: filepath.Join(folder, name)}
		switch {
		case name == "." && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fmt.Errorf("reading %s: %w", folder, err)
		case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !f.isRuby() && filepath.Ext(name) != ".json":
		case f.isRuby() && slices.ContainsFunc(files, func(other *file) bool { return other.Path == strings.TrimSuffix(f.Path, "rb")+"json" }):
		default:
			f.Text, f.fault = textfile.Read(f.Path, protocol.MaxChefRepoBytes)
			files = append(files, f)
		}
		return nil
	})
	return files, err
}

// byName takes the name that a file states, as a Chef Server did, or else the file's own.
func byName[T any](files []*file, read func(*file) (name string, value T, err error)) (map[string]T, error) {
	const mostFaults = 20
	values, paths := map[string]T{}, map[string]string{}
	var faults []error
	for _, f := range files {
		name, value, err := read(f)
		name = cmp.Or(name, f.stem())
		switch {
		case f.fault != nil || err != nil:
			faults = append(faults, cmp.Or(f.fault, err))
		case chefrepo.CheckName(name) != nil:
			faults = append(faults, fmt.Errorf("%s: %w", f.Path, chefrepo.CheckName(name)))
		case paths[name] != "":
			faults = append(faults, fmt.Errorf("%s: it names the %s %s, and so does %s; rename or remove one", f.Path, f.Kind, name, paths[name]))
		default:
			values[name], paths[name] = value, f.Path
		}
	}
	return values, errors.Join(faults[:min(len(faults), mostFaults)]...)
}

func (f *file) blame(err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

// tidy makes attributes that are null or empty the same as none, however the file spells them.
func tidy(d *protocol.Described) {
	for _, attributes := range []*json.RawMessage{&d.DefaultAttributes, &d.OverrideAttributes} {
		if text, _ := json.Marshal(attributes); string(text) == "{}" || string(text) == "null" { // it came from JSON
			*attributes = nil
		}
	}
}

func readRole(f *file) (string, protocol.Role, error) {
	var given struct {
		protocol.Role
		Name    string   `json:"name"`
		Recipes []string `json:"recipes"`
	}
	if err := Decode(f.Path, f.Text, &given); err != nil {
		return "", given.Role, err
	}
	if list, ok := given.EnvRunLists[chefrepo.DefaultEnvironment]; ok && (len(list) > 0 || len(given.RunList) == 0) {
		given.RunList = list
	} else if given.RunList == nil {
		given.RunList = given.Recipes
	}
	delete(given.EnvRunLists, chefrepo.DefaultEnvironment)
	tidy(&given.Described)
	return given.Name, given.Role, f.blame(chefrepo.CheckRole(given.Role))
}

func readEnvironment(f *file) (string, protocol.Environment, error) {
	var given struct {
		protocol.Environment
		Name string `json:"name"`
	}
	if err := Decode(f.Path, f.Text, &given); err != nil {
		return "", given.Environment, err
	}
	tidy(&given.Described)
	return given.Name, given.Environment, f.blame(chefrepo.CheckAttributes(given.Described))
}

func readBags(folder string) (map[string]map[string]json.RawMessage, error) {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	bags := map[string]map[string]json.RawMessage{}
	var faults []error
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(path); strings.HasPrefix(entry.Name(), ".") || err == nil && !info.IsDir() {
			continue
		}
		files, err := list("item", path)
		if err == nil {
			bags[entry.Name()], err = byName(files, readItem)
		}
		faults = append(faults, cmp.Or((&file{Path: path}).blame(chefrepo.CheckName(entry.Name())), err))
	}
	return bags, errors.Join(faults...)
}

func readItem(f *file) (string, json.RawMessage, error) {
	if f.isRuby() {
		return "", nil, fmt.Errorf("%s: a data bag item must be JSON; convert it, or move it out of the bag", f.Path)
	}
	var members map[string]json.RawMessage
	if err := Decode(f.Path, f.Text, &members); err != nil {
		return "", nil, err
	}
	if string(members["json_class"]) == `"Chef::DataBagItem"` && members["raw_data"] != nil { // as knife exports it
		return readItem(&file{Path: f.Path, Text: string(members["raw_data"])})
	}
	var id string
	if members["id"] != nil && json.Unmarshal(members["id"], &id) != nil {
		return "", nil, fmt.Errorf("%s: its id must be text; put it in quotes", f.Path)
	}
	return id, json.RawMessage(f.Text), nil
}
