package provider

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

func init() { planners["directory"] = func() planner { return &directory{} } }

type directory struct {
	Path string `json:"path"`
	access
	Recursive bool `json:"recursive"`
}

func (d *directory) plan(ctx context.Context, r Request) ([]Step, error) {
	named, err := entryPath(r, d.Path)
	if err != nil {
		return nil, err
	}
	path, info, err := follow(named)
	if err != nil {
		return nil, err
	}
	if info != nil && !info.IsDir() {
		return nil, fmt.Errorf("%s exists and is not a folder", named)
	}
	switch {
	case r.Action == "create":
		return d.planCreate(ctx, r, path, info)
	case r.Action != "delete":
		return nil, r.unsupported()
	case info == nil:
		return nil, nil
	case filepath.Clean(named) == "/":
		return nil, errors.New("refusing to delete /: an attribute in the path may be empty")
	case d.Recursive:
		return []Step{{Says: "delete " + named + " and all in it", Apply: func() error { return os.RemoveAll(named) }}}, nil
	}
	return []Step{{Says: "delete " + named, Apply: func() error { return os.Remove(named) }}}, nil
}

func (d *directory) planCreate(ctx context.Context, r Request, path string, info fs.FileInfo) ([]Step, error) {
	want, steps, err := d.compare(r, info, 0o777)
	if err != nil {
		return nil, err
	}
	if info != nil {
		return appliedBy(steps, r.labelled(ctx, path, func() error { return want.applyTo(path) })), nil
	}
	if !d.Recursive {
		if err := needParent(r, path); err != nil {
			return nil, err
		}
	}
	create := func() error {
		// The owner and mode are for the last folder alone.
		if err := os.MkdirAll(filepath.Dir(path), fs.FileMode(0o777&^r.Parent.Umask)); err != nil {
			return err
		}
		if err := os.MkdirAll(path, fs.FileMode(want.mode).Perm()); err != nil {
			return err
		}
		made, err := os.Lstat(path)
		if err != nil {
			return err
		}
		if d.Mode == nil {
			want.mode |= permissionsOf(made).mode & 0o2000 // setgid, inherited from the parent
		}
		return want.applyTo(path)
	}
	return append([]Step{{Says: "create the folder " + path, Apply: r.labelled(ctx, topmostMissing(path), create, "-R")}}, steps...), nil
}

// topmostMissing is the first folder that making the path would create.
func topmostMissing(path string) string {
	for {
		if _, err := os.Lstat(filepath.Dir(path)); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
		path = filepath.Dir(path)
	}
}
