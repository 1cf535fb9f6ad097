package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"muster/agent/internal/state"
)

// bellFile is a FIFO, which unlike a socket may have a path of any length.
const bellFile = "bell"

// listen returns a channel that has a value after any number of rings.
func listen(root state.Root) (bell <-chan struct{}, stop func() error, err error) {
	path := root.State(bellFile)
	if err := os.RemoveAll(path); err != nil {
		return nil, nil, err
	}
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, nil, fmt.Errorf("making the doorbell %s: %w", path, err)
	}
	// Being a writer too, the agent sees no end of file between rings.
	fifo, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	rings := make(chan struct{}, 1)
	go func() {
		for buffer := make([]byte, 512); ; {
			if _, err := fifo.Read(buffer); err != nil {
				return
			}
			select {
			case rings <- struct{}{}:
			default:
			}
		}
	}()
	return rings, func() error { return errors.Join(fifo.Close(), os.Remove(path)) }, nil
}

func ring(root state.Root) error {
	fifo, err := os.OpenFile(root.State(bellFile), os.O_WRONLY|unix.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENXIO) {
		return fmt.Errorf("no agent is running on %s; start its service, or `muster-agent run`", root.State())
	} else if err != nil {
		return fmt.Errorf("ringing the agent: %w", err)
	}
	defer fifo.Close()
	// A full FIFO holds rings enough.
	if _, err := unix.Write(int(fifo.Fd()), []byte{1}); err != nil && !errors.Is(err, unix.EAGAIN) {
		return fmt.Errorf("ringing the agent: %w", err)
	}
	return nil
}
