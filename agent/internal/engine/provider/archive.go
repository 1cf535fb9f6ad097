package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/agent/internal/engine/process"
)

func init() { planners["host_archive"] = func() planner { return &archiveFile{} } }

// archiveFile extracts a tar or zip file. Its mode is for the destination, and its owner for what is extracted.
type archiveFile struct {
	Path        string `json:"path"`
	Destination string `json:"destination"`
	access
	Options []string `json:"options"`
	// Overwrite is true, false or auto.
	Overwrite string `json:"overwrite"`
	Strip     int    `json:"strip_components"`
}

func (a *archiveFile) plan(ctx context.Context, r Request) ([]Step, error) {
	if a.Destination == "" {
		return nil, errors.New("the property destination is missing: name the folder to extract into")
	}
	dir, info, err := follow(filepath.Clean(r.Parent.Abs(a.Destination)))
	switch {
	case err != nil:
		return nil, err
	case info != nil && !info.IsDir():
		return nil, fmt.Errorf("%s exists and is not a folder", dir)
	case info != nil && a.Overwrite == "false":
		return nil, nil
	}
	step := Step{Says: fmt.Sprintf("extract %s into %s", a.Path, dir), Always: info != nil && a.Overwrite == "true"}
	if _, err := os.Stat(a.Path); err != nil && r.WhyRun {
		step.Says += ", if an earlier resource has fetched it"
		return []Step{step}, nil
	}
	if info == nil {
		step.Apply = r.labelled(ctx, topmostMissing(dir), func() error { return a.extractAnew(ctx, r, dir) }, "-R")
		return []Step{step}, nil
	}
	// Reading it through first also keeps a damaged or hostile archive from changing anything.
	if differs, err := a.differs(ctx, dir); err != nil || !differs && !step.Always {
		return nil, err
	}
	step.Apply = r.labelled(ctx, dir, func() error { return a.extract(ctx, r, dir) }, "-R")
	return []Step{step}, nil
}

func (a *archiveFile) has(option string) bool { return slices.Contains(a.Options, option) }

// each visits the entries under their stripped names, and refuses a name that leaves the destination.
func (a *archiveFile) each(ctx context.Context, visit func(archiveEntry) error) error {
	strip := func(name string) (string, error) {
		parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
		if filepath.IsAbs(name) || slices.Contains(parts, "..") {
			return "", fmt.Errorf("the path %q would leave the destination, so the archive is refused", name)
		}
		return filepath.Join(parts[min(a.Strip, len(parts)):]...), nil
	}
	err := readArchive(ctx, a.Path, func(e archiveEntry) (err error) {
		if e.name, err = strip(e.name); err == nil && e.hardLink != "" {
			e.hardLink, err = strip(e.hardLink)
			if err == nil && e.name != "" && e.hardLink == "" {
				err = fmt.Errorf("%s is a hard link to a file that strip_components leaves out", e.name)
			}
		}
		if err != nil || e.name == "" {
			return err
		}
		if kind := e.mode.Type(); kind != 0 && kind != fs.ModeDir && kind != fs.ModeSymlink {
			return fmt.Errorf("%s is a device or a pipe, which is not supported: run tar with execute", e.name)
		}
		return visit(e)
	})
	if err != nil {
		return fmt.Errorf("extracting %s: %w", a.Path, err)
	}
	return nil
}

// differs tells whether an entry is missing from dir, or is a file with another time there.
func (a *archiveFile) differs(ctx context.Context, dir string) (differs bool, err error) {
	err = a.each(ctx, func(e archiveEntry) error {
		info, err := lookAt(filepath.Join(dir, e.name))
		dated := e.mode.IsRegular() && e.hardLink == "" && !a.has("no_overwrite")
		differs = differs || info == nil || dated && info.ModTime().Unix() != e.modified.Unix()
		return err
	})
	return differs, err
}

// extractAnew leaves no half-filled destination, which a later run would take for a whole one.
func (a *archiveFile) extractAnew(ctx context.Context, r Request, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), fs.FileMode(0o777&^r.Parent.Umask)); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".muster-extract-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := a.extract(ctx, r, draft); err != nil {
		return err
	}
	if err := (permissions{-1, -1, *a.Mode}).applyTo(draft); err != nil {
		return err
	}
	return os.Rename(draft, dir)
}

func (a *archiveFile) extract(ctx context.Context, r Request, dir string) error {
	uid, noUser := a.Owner.UID(-1)
	gid, noGroup := a.Group.GID(-1)
	if err := errors.Join(noUser, noGroup); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	x := extraction{archiveFile: a, root: root, uid: uid, gid: gid, umask: r.Parent.Umask}
	if err := a.each(ctx, x.place); err != nil {
		return err
	}
	// A folder gets its mode and time last, since filling it needs the one and changes the other.
	for _, folder := range slices.Backward(x.folders) {
		if err := x.settle(folder); err != nil {
			return err
		}
	}
	return nil
}

// extraction writes only through root, so no link in the archive or in the destination leads it elsewhere.
type extraction struct {
	*archiveFile
	root     *os.Root
	uid, gid int
	umask    process.Mode
	folders  []archiveEntry
}

func (x *extraction) place(e archiveEntry) error {
	if err := x.makeFolder(filepath.Dir(e.name)); err != nil {
		return err
	}
	_, err := x.root.Lstat(e.name)
	switch exists := err == nil; {
	case e.name == ".":
		return x.own(e)
	case exists && x.has("no_overwrite"):
		return nil
	case e.mode.IsDir():
		x.folders = append(x.folders, e)
		return x.makeFolder(e.name)
	case exists: // not overwritten, since it may be running, or a link to another file
		if err := x.root.Remove(e.name); err != nil {
			return err
		}
	}
	switch {
	case e.hardLink != "":
		return x.root.Link(e.hardLink, e.name)
	case e.mode.Type() == fs.ModeSymlink:
		if err := x.root.Symlink(e.target, e.name); err != nil {
			return err
		}
		return x.own(e)
	}
	file, err := x.root.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, e.content)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return x.settle(e)
}

// makeFolder also makes the parents that the archive does not list.
func (x *extraction) makeFolder(name string) error {
	if info, err := x.root.Stat(name); err == nil && info.IsDir() {
		return nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := x.makeFolder(filepath.Dir(name)); err != nil {
		return err
	}
	if err := x.root.Mkdir(name, fs.FileMode(0o777&^x.umask)); err != nil {
		return err
	}
	return x.root.Lchown(name, x.uid, x.gid)
}

func (x *extraction) own(e archiveEntry) error {
	uid, gid := x.uid, x.gid
	if x.has("owner") && uid < 0 {
		uid = e.uid()
	}
	if x.has("owner") && gid < 0 {
		gid = e.gid()
	}
	return x.root.Lchown(e.name, uid, gid)
}

// settle sets the owner first, because that clears the setuid and setgid bits.
func (x *extraction) settle(e archiveEntry) error {
	mode := e.mode.Perm() &^ fs.FileMode(x.umask)
	if x.has("permissions") {
		mode = e.mode &^ fs.ModeType
	}
	err := errors.Join(x.own(e), x.root.Chmod(e.name, mode))
	if err == nil && x.has("time") {
		err = x.root.Chtimes(e.name, time.Time{}, e.modified)
	}
	return err
}
