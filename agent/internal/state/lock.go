package state

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ErrLocked says that another process holds a lock.
var ErrLocked = errors.New("another muster-agent is running")

// Lock takes a lock in the private folder, waiting up to patience for it. The lock ends with the
// process, and no child inherits it.
func (r Root) Lock(name string, patience time.Duration) (unlock func(), err error) {
	file, err := os.OpenFile(r.State(name+".lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return func() { file.Close() }, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) {
			if time.Now().Before(deadline) {
				continue
			}
			err = ErrLocked
		}
		file.Close()
		return nil, fmt.Errorf("%w (the lock is %s)", err, file.Name())
	}
}
