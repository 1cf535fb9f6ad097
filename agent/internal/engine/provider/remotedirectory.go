package provider

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/agent/internal/engine/process"
)

func init() { planners["remote_directory"] = func() planner { return &remoteDirectory{} } }

type remoteDirectory struct {
	directory
	// Sources are folders, overlaid file by file. The first wins.
	Sources     []string        `json:"sources"`
	FilesOwner  process.Account `json:"files_owner"`
	FilesGroup  process.Account `json:"files_group"`
	FilesMode   *process.Mode   `json:"files_mode"`
	FilesBackup int             `json:"files_backup"`
	Overwrite   bool            `json:"overwrite"`
	Purge       bool            `json:"purge"`
}

func (d *remoteDirectory) plan(ctx context.Context, r Request) ([]Step, error) {
	if r.Action == "delete" {
		return d.directory.plan(ctx, r)
	}
	files, err := d.list()
	if err != nil {
		return nil, err
	}
	forFiles := r
	forFiles.parentIsPlanned, r.Action = true, "create"
	if !d.Overwrite {
		forFiles.Action = "create_if_missing"
	}
	steps, err := d.directory.plan(ctx, r)
	if err != nil {
		return nil, err
	}
	top, planned := r.Parent.Abs(d.Path), map[string]bool{".": true}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		// As in Chef, the owner and mode are for the folders that hold a file.
		if folder := filepath.Dir(name); !planned[folder] {
			planned[folder] = true
			more, err := (&directory{Path: filepath.Join(top, folder), access: d.access, Recursive: true}).plan(ctx, r)
			if err != nil {
				return nil, err
			}
			steps = append(steps, within(folder, more)...)
		}
		more, err := (&file{
			Path: filepath.Join(top, name), access: access{d.FilesOwner, d.FilesGroup, d.FilesMode},
			content: content{CopyFrom: files[name]}, Backup: d.FilesBackup, AtomicUpdate: true,
		}).plan(ctx, forFiles)
		if err != nil {
			return nil, err
		}
		steps = append(steps, within(name, more)...)
	}
	if !d.Purge {
		return steps, nil
	}
	purge, err := planPurge(top, files)
	return append(steps, purge...), err
}

// within makes the steps of one entry say which that is.
func within(name string, steps []Step) []Step {
	for i, step := range steps {
		if !strings.HasSuffix(step.Says, "/"+name) {
			steps[i].Says += " for " + name
		}
	}
	return steps
}

// list maps each file's name within the tree to its source. It leaves out the ._ files of macOS.
func (d *remoteDirectory) list() (map[string]string, error) {
	files := map[string]string{}
	for _, source := range slices.Backward(d.Sources) {
		err := fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "._") {
				files[name] = filepath.Join(source, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// planPurge removes a symbolic link, never what that points at.
func planPurge(top string, files map[string]string) (steps []Step, err error) {
	if filepath.Clean(top) == "/" {
		return nil, errors.New("refusing to purge /: an attribute in the path may be empty")
	}
	kept := map[string]bool{".": true}
	for name := range files {
		for ; !kept[name]; name = filepath.Dir(name) {
			kept[name] = true
		}
	}
	err = fs.WalkDir(os.DirFS(top), ".", func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || kept[name] {
			return err
		}
		path := filepath.Join(top, name)
		steps = append(steps, Step{Says: "purge " + path, Apply: func() error { return os.RemoveAll(path) }})
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return steps, err
}
