package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// patience bounds every wait. Only a failing script uses it up.
const patience = 45 * time.Second

// await polls until check passes, and otherwise returns its last complaint.
func await(patience time.Duration, check func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", patience, err)
		}
		time.Sleep(pause)
	}
}

// process is one of Muster's programs, running in the background.
type process struct {
	cmd   *exec.Cmd
	ended chan struct{}
}

// program prepares muster or muster-agent to run in a script's folder.
func program(work string, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(binaries, name), args...)
	cmd.Dir, cmd.Env = work, env
	// A test binary that times out runs no clean-up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	return cmd
}

// start adds the program's output to NAME.log in its folder.
func start(name string, cmd *exec.Cmd) (*process, error) {
	log, err := os.OpenFile(filepath.Join(cmd.Dir, name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState tells
		close(p.ended)
	}()
	return p, nil
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// end signals the process and waits for it. One that outstays our patience is killed.
func (p *process) end(signal syscall.Signal) {
	if !p.running() {
		return
	}
	_ = p.cmd.Process.Signal(signal) // it may have ended just now
	select {
	case <-p.ended:
	case <-time.After(patience):
		_ = p.cmd.Process.Kill()
		<-p.ended
	}
}
