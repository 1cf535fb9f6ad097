package process

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// pipeCapacity is Linux's default, so one read of this size empties a pipe.
const pipeCapacity = 64 << 10

// Pipe copies a child's output to a writer as it comes. The child may leave a daemon behind that
// holds the pipe open: Close neither waits for that daemon nor breaks its pipe.
type Pipe struct {
	// Child is the end to hand to the child.
	Child *os.File

	reader  *os.File
	raw     syscall.RawConn
	stopped chan struct{}

	mu     sync.Mutex // orders the reads, and so the writes
	buffer []byte
	to     io.Writer
}

// NewPipe starts copying to the writer. The writer's errors are dropped: a broken log must not stop a child.
func NewPipe(to io.Writer) (*Pipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	raw, err := reader.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, reader.Close(), writer.Close())
	}
	p := &Pipe{Child: writer, reader: reader, raw: raw, stopped: make(chan struct{}), buffer: make([]byte, pipeCapacity), to: to}
	go p.follow()
	return p, nil
}

func (p *Pipe) follow() {
	defer close(p.stopped)
	for ended := false; !ended; {
		err := p.raw.Read(func(fd uintptr) (ready bool) {
			ready, ended = p.copyOnce(fd)
			return ready
		})
		if err != nil {
			return
		}
	}
}

// copyOnce never blocks. It reports whether the pipe had anything to say, and whether that was its end.
func (p *Pipe) copyOnce(fd uintptr) (ready, ended bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := syscall.Read(int(fd), p.buffer)
	if n > 0 {
		_, _ = p.to.Write(p.buffer[:n])
		return true, false
	}
	if errors.Is(err, syscall.EAGAIN) {
		return false, false
	}
	return true, !errors.Is(err, syscall.EINTR)
}

// Flush copies all that has been written so far.
func (p *Pipe) Flush() { p.flush() }

func (p *Pipe) flush() (ended bool) {
	_ = p.raw.Control(func(fd uintptr) { _, ended = p.copyOnce(fd) })
	return ended
}

// Close copies what is left. Call it after the child has ended.
func (p *Pipe) Close() {
	defer p.reader.Close()
	p.Child.Close()
	_ = p.reader.SetReadDeadline(time.Unix(1, 0))
	<-p.stopped
	p.flush()
	if !p.flush() {
		discardForever(p.reader)
	}
}

// discardForever leaves a reader on the pipe that outlives this process and ends with the last writer.
func discardForever(pipe *os.File) {
	sink := exec.Command("/bin/cat")
	sink.Stdin, sink.Dir = pipe, "/"
	sink.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if sink.Start() == nil {
		go func() { _ = sink.Wait() }()
	}
}
