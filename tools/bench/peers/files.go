package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// files notes the files that are written under a folder, even if they are then deleted. It searches a new folder as it
// begins to watch it, so it misses only a file that comes and goes in the instant before.
type files struct {
	inotify int
	folders map[int32]string

	mu      sync.Mutex
	written map[string]bool
	err     error
}

func watch(ctx context.Context, root string) (*files, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, err
	}
	f, events := &files{inotify: fd, folders: map[int32]string{}, written: map[string]bool{}}, os.NewFile(uintptr(fd), "inotify")
	context.AfterFunc(ctx, func() { events.Close() })
	f.err = f.add(root)
	go func() {
		buffer := make([]byte, 1<<20)
		for {
			n, err := events.Read(buffer)
			f.mu.Lock()
			f.err = cmp.Or(f.err, err, f.note(buffer[:n]))
			f.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return f, nil
}

func (f *files) add(folder string) error {
	return filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			var id int
			id, err = unix.InotifyAddWatch(f.inotify, path, unix.IN_CREATE|unix.IN_MODIFY|unix.IN_MOVED_TO)
			f.folders[int32(id)] = path
		} else if err == nil {
			f.written[path] = true
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (f *files) note(events []byte) error {
	for len(events) > 0 {
		var e unix.InotifyEvent
		start, err := binary.Decode(events, binary.NativeEndian, &e)
		if err != nil {
			return err
		}
		end := start + int(e.Len)
		path := filepath.Join(f.folders[e.Wd], string(bytes.TrimRight(events[start:end], "\x00")))
		switch events = events[end:]; {
		case e.Mask&unix.IN_Q_OVERFLOW != 0:
			return errors.New("files were written too fast to count; raise fs.inotify.max_queued_events")
		case e.Mask&unix.IN_ISDIR != 0:
			if err := f.add(path); err != nil {
				return err
			}
		case e.Mask&(unix.IN_CREATE|unix.IN_MODIFY) != 0:
			f.written[path] = true
		}
	}
	return nil
}

// take counts the files since the last time.
func (f *files) take() (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer clear(f.written)
	return len(f.written), f.err
}
