package provider

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"muster/agent/internal/engine/process"
)

// access is the ownership and mode that a resource asks for.
type access struct {
	Owner process.Account `json:"owner"`
	Group process.Account `json:"group"`
	Mode  *process.Mode   `json:"mode"`
}

// permissions are a file's actual or intended access. An id of -1 is left to the system.
type permissions struct {
	uid, gid int
	mode     process.Mode
}

func permissionsOf(info fs.FileInfo) permissions {
	stat := info.Sys().(*syscall.Stat_t)
	return permissions{int(stat.Uid), int(stat.Gid), process.Mode(stat.Mode & 0o7777)}
}

// compare returns the permissions that the entry should end with, and steps that describe the
// difference but apply nothing. If info is nil the entry is new, and fresh is its mode before the umask.
func (a access) compare(r Request, info fs.FileInfo, fresh process.Mode) (want permissions, steps []Step, err error) {
	have := permissions{-1, -1, fresh &^ r.Parent.Umask}
	if info != nil {
		have = permissionsOf(info)
	}
	want = have
	var noUser, noGroup error
	want.uid, noUser = a.Owner.UID(have.uid)
	want.gid, noGroup = a.Group.GID(have.gid)
	if err := errors.Join(noUser, noGroup); err != nil && !r.WhyRun {
		return want, nil, err
	}
	say := func(what string, from, to any) {
		if info == nil {
			steps = append(steps, Step{Says: fmt.Sprintf("set %s to %s", what, to)})
		} else {
			steps = append(steps, Step{Says: fmt.Sprintf("change %s from %s to %s", what, from, to)})
		}
	}
	if noUser != nil || want.uid != have.uid {
		say("owner", userName(have.uid), a.Owner)
	}
	if noGroup != nil || want.gid != have.gid {
		say("group", groupName(have.gid), a.Group)
	}
	if a.Mode != nil && (info == nil || *a.Mode != have.mode) {
		want.mode = *a.Mode
		say("mode", have.mode, want.mode)
	}
	return want, steps, nil
}

// applyTo sets the owner first, because that clears the setuid and setgid bits.
func (p permissions) applyTo(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if have := permissionsOf(info); p.uid >= 0 && p.uid != have.uid || p.gid >= 0 && p.gid != have.gid {
		if err := os.Lchown(path, p.uid, p.gid); err != nil {
			return err
		}
	}
	if isSymlink(info) {
		return nil
	}
	if err := syscall.Chmod(path, uint32(p.mode)); err != nil {
		return &fs.PathError{Op: "chmod", Path: path, Err: err}
	}
	return nil
}

// appliedBy makes one function stand for all the steps.
func appliedBy(steps []Step, apply func() error) []Step {
	if len(steps) > 0 {
		steps[0].Apply = apply
	}
	return steps
}

func userName(id int) string {
	if u, err := user.LookupId(strconv.Itoa(id)); err == nil {
		return u.Username
	}
	return strconv.Itoa(id)
}

func groupName(id int) string {
	if g, err := user.LookupGroupId(strconv.Itoa(id)); err == nil {
		return g.Name
	}
	return strconv.Itoa(id)
}

// lookAt returns nil for a missing entry. It does not follow a symbolic link.
func lookAt(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

func isSymlink(info fs.FileInfo) bool { return info != nil && info.Mode()&fs.ModeSymlink != 0 }

// follow resolves symbolic links, even if the last of them points at nothing yet.
func follow(path string) (string, fs.FileInfo, error) {
	for range 40 {
		info, err := lookAt(path)
		if !isSymlink(info) {
			return path, info, err
		}
		target, err := os.Readlink(path)
		if err != nil {
			return "", nil, err
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", nil, err
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return "", nil, &fs.PathError{Op: "follow", Path: path, Err: syscall.ELOOP}
}

func needParent(r Request, path string) error {
	if info, err := os.Stat(filepath.Dir(path)); r.WhyRun || r.parentIsPlanned || err == nil && info.IsDir() {
		return nil
	} else if errors.Is(err, fs.ErrPermission) {
		return err
	}
	return fmt.Errorf("the folder %s does not exist: create it first, with a directory resource and recursive true", filepath.Dir(path))
}

// entryPath makes a resource's path absolute. The empty path is refused, since it would mean the current folder.
func entryPath(r Request, path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	for len(path) > 1 && path[len(path)-1] == '/' {
		path = path[:len(path)-1]
	}
	return r.Parent.Abs(path), nil
}
