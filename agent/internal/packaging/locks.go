package packaging

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/agent/internal/backoff"
)

const (
	listsLock    = "/var/lib/apt/lists/lock"
	archivesLock = "/var/cache/apt/archives/lock"
	frontendLock = "/var/lib/dpkg/lock-frontend"
	dpkgLock     = "/var/lib/dpkg/lock"
)

var (
	dpkgLocks = []string{frontendLock, dpkgLock}
	rpmLocks  = []string{"/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"}
)

// locksOf lists the files that a command locks with fcntl.
func locksOf(argv []string) []string {
	switch filepath.Base(argv[0]) {
	case "apt-get":
		if argv[len(argv)-1] == "update" {
			return []string{listsLock}
		}
		return []string{frontendLock, dpkgLock, archivesLock}
	case "dpkg", "dpkg-reconfigure", "apt-mark":
		return dpkgLocks
	case "rpm", "yum", "dnf":
		return rpmLocks
	}
	return nil
}

// AwaitLists waits for any refresh of apt's lists, during which apt may not know a package.
func (t Tools) AwaitLists(ctx context.Context) error {
	return t.await(ctx, []string{listsLock}, time.Now().Add(lockPatience))
}

func (t Tools) await(ctx context.Context, locks []string, deadline time.Time) error {
	for said := ""; ; {
		held := heldLock(locks)
		switch {
		case held == "":
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("gave up after %s of waiting for %s: let that program finish or end it, and run again", lockPatience, held)
		case held != said:
			said = held
			fmt.Fprintf(t.Log, "Waiting for %s, for up to %s\n", held, time.Until(deadline).Round(time.Second))
		}
		if err := backoff.Sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

// heldLock describes the first of the locks that is held, without taking any. It is empty if all are free.
func heldLock(locks []string) string {
	for _, path := range locks {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock)
		file.Close()
		if err != nil || lock.Type == unix.F_UNLCK {
			continue
		}
		holder := "another program"
		if name, err := os.ReadFile(fmt.Sprintf("/proc/%d/comm", lock.Pid)); err == nil {
			holder = fmt.Sprintf("%s (process %d)", strings.TrimSpace(string(name)), lock.Pid)
		}
		return fmt.Sprintf("the lock %s, which %s holds", path, holder)
	}
	return ""
}

// watchTransaction is called before a program starts. Its result tells whether the program has begun to change
// packages. Until then, as while it downloads, it can be stopped without harm.
func watchTransaction(program string) (begun func() bool) {
	switch filepath.Base(program) {
	case "apt-get":
		before := journalTime()
		return func() bool { return !journalTime().Equal(before) }
	case "yum", "dnf":
		return func() bool { return heldLock(rpmLocks) != "" }
	}
	return func() bool { return slices.Contains([]string{"dpkg", "dpkg-reconfigure", "rpm"}, program) }
}
