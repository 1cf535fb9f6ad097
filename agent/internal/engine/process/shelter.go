package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Reprieve is how long a sheltered command may go on after it should have stopped.
const Reprieve = 2 * time.Minute

// RunSheltered is Run for a command that does harm if it is cut short. When ctx ends or the timeout passes, it asks
// mustFinish whether to grant the Reprieve. The command has a session of its own and writes to a file, so neither the
// signals that end a run nor the death of this process reach it.
func (p Parent) RunSheltered(ctx context.Context, argv []string, s Settings, output io.Writer, mustFinish func() bool) (int, error) {
	ctx, cancel := s.limit(ctx)
	defer cancel()
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	spool, err := newSpool(output)
	if err != nil {
		return 0, err
	}
	defer spool.close()
	sheltered, stop := context.WithCancel(context.WithoutCancel(ctx))
	decided := make(chan struct{})
	go func() {
		defer close(decided)
		defer stop()
		select {
		case <-sheltered.Done():
		case <-ctx.Done():
			if mustFinish() {
				select {
				case <-sheltered.Done():
				case <-time.After(Reprieve):
				}
			}
		}
	}()
	status, err := p.run(sheltered, argv, s, func(cmd *exec.Cmd) {
		cmd.Stdout, cmd.Stderr = spool.file, spool.file
		cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Setsid = false, true
	})
	stop()
	<-decided
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return status, err
}

// spool is a file without a name, whose content is copied to a writer as it grows.
type spool struct {
	file          *os.File
	closing, done chan struct{}
}

func newSpool(to io.Writer) (spool, error) {
	file, err := os.CreateTemp("", "muster-output-")
	if err != nil {
		return spool{}, err
	}
	defer file.Close()
	s := spool{closing: make(chan struct{}), done: make(chan struct{})}
	s.file, err = os.OpenFile(file.Name(), syscall.O_RDWR|syscall.O_APPEND, 0)
	if err := errors.Join(err, os.Remove(file.Name())); err != nil {
		return spool{}, err
	}
	go s.follow(to)
	return s, nil
}

func (s spool) follow(to io.Writer) {
	defer close(s.done)
	var copied int64
	for last := false; !last; {
		select {
		case <-s.closing:
			last = true
		case <-time.After(100 * time.Millisecond):
		}
		if info, err := s.file.Stat(); err == nil {
			if info.Size() < copied { // a script's > /dev/stderr has truncated it
				copied = 0
			}
			_, _ = io.Copy(to, io.NewSectionReader(s.file, copied, info.Size()-copied)) // a broken log must not stop a child
			copied = info.Size()
		}
	}
}

func (s spool) close() {
	close(s.closing)
	<-s.done
	s.file.Close()
}
