package engine

import (
	"context"

	"golang.org/x/sys/unix"
)

// folders tells whether the files of a data bag have been written. A folder's own time does not show that.
type folders struct {
	inotify int
	// watches is nil until a folder is asked about. It has the watch of each that has been since the last write to any.
	watches map[string]int
}

// unchanged reports whether a folder's files are as they were at the last call for it. In doubt, they are not.
func (r *run) unchanged(_ context.Context, path string) (_ any, err error) {
	f := &r.data.folders
	if f.watches == nil {
		if f.inotify, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
			return false, nil //nolint:nilerr // the folder is then read each time
		}
		f.watches = map[string]int{}
	}
	var events [4096]byte
	for size := 1; size > 0; {
		if size, _ = unix.Read(f.inotify, events[:]); size > 0 {
			clear(f.watches)
		}
	}
	// Another folder at the same path gets another watch.
	earlier := f.watches[path]
	f.watches[path], err = unix.InotifyAddWatch(f.inotify, path, unix.IN_MODIFY|unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE)
	return err == nil && f.watches[path] == earlier, nil
}

func (f *folders) close() {
	if f.watches != nil {
		_ = unix.Close(f.inotify)
	}
}
