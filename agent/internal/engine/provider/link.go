package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

func init() { planners["link"] = func() planner { return &link{} } }

type link struct {
	TargetFile string `json:"target_file"`
	To         string `json:"to"`
	LinkType   string `json:"link_type"`
	access
}

func (l *link) plan(ctx context.Context, r Request) ([]Step, error) {
	path, err := entryPath(r, l.TargetFile)
	if err != nil {
		return nil, err
	}
	info, err := lookAt(path)
	if err != nil {
		return nil, err
	}
	hard := l.LinkType == "hard"
	switch {
	case r.Action == "delete":
		return l.planDelete(path, info, hard)
	case r.Action != "create":
		return nil, r.unsupported()
	case l.To == "":
		return nil, errors.New("the property to is missing: say what the link points at")
	case info != nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder: delete it before making a link there", path)
	}
	if info == nil {
		if err := needParent(r, path); err != nil {
			return nil, err
		}
	}
	if hard {
		return l.planHard(r, path, info), nil
	}
	return l.planSymbolic(ctx, r, path, info)
}

func (l *link) planSymbolic(ctx context.Context, r Request, path string, info fs.FileInfo) ([]Step, error) {
	says := fmt.Sprintf("link %s to %s", path, l.To)
	if old, err := os.Readlink(path); err == nil && old != l.To {
		says, info = fmt.Sprintf("change the link %s from %s to %s", path, old, l.To), nil
	} else if err != nil {
		info = nil
	}
	// A symbolic link has no mode of its own on Linux.
	want, steps, err := access{Owner: l.Owner, Group: l.Group}.compare(r, info, 0)
	if err != nil {
		return nil, err
	}
	if info != nil {
		return appliedBy(steps, func() error { return want.applyTo(path) }), nil
	}
	create := func() error {
		return replaceEntry(path, func(temporary string) error {
			if err := os.Symlink(l.To, temporary); err != nil {
				return err
			}
			return want.applyTo(temporary)
		})
	}
	return append([]Step{{Says: says, Apply: r.labelled(ctx, path, create)}}, steps...), nil
}

// planHard leaves the owner, mode and label alone, as Chef does: they are the linked file's.
func (l *link) planHard(r Request, path string, info fs.FileInfo) []Step {
	to := r.Parent.Abs(l.To)
	if target, err := os.Lstat(to); err == nil && info != nil && os.SameFile(target, info) {
		return nil
	}
	create := func() error {
		return replaceEntry(path, func(temporary string) error { return os.Link(to, temporary) })
	}
	return []Step{{Says: fmt.Sprintf("make %s a hard link to %s", path, to), Apply: create}}
}

func (l *link) planDelete(path string, info fs.FileInfo, hard bool) ([]Step, error) {
	if info == nil {
		return nil, nil
	}
	if info.IsDir() || isSymlink(info) == hard {
		return nil, fmt.Errorf("%s is not a %s link, so it was not deleted", path, l.LinkType)
	}
	return []Step{{Says: "delete the link " + path, Apply: func() error { return os.Remove(path) }}}, nil
}

// replaceEntry makes an entry beside the path and renames it, so that the path is never missing.
func replaceEntry(path string, create func(temporary string) error) error {
	temporary := filepath.Join(filepath.Dir(path), ".muster-"+rand.Text())
	defer os.Remove(temporary)
	if err := create(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
