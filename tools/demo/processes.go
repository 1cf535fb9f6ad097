package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	dataFolder = folder + "/server"
	shopFolder = folder + "/shop"
)

// demo owns the folder, and the processes that run in it.
type demo struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	lock    *os.File
	daemons []daemon

	stack      map[string]any
	ports      map[string]int
	consoleURL string
}

type daemon struct {
	process *os.Process
	ended   chan struct{}
}

func newDemo(ctx context.Context) (*demo, error) {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	lock, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.New("another demo is running in this folder")
	}
	// A demo that was killed outright has left its web servers.
	stopWebServers()
	leftovers, err := os.ReadDir(folder)
	for _, entry := range leftovers {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
	}
	temp, absErr := filepath.Abs(filepath.Join(folder, "tmp"))
	d := &demo{lock: lock}
	d.ctx, d.fail = context.WithCancelCause(ctx)
	return d, cmp.Or(err, absErr, os.Mkdir(temp, 0o700),
		os.Setenv("TMPDIR", temp), os.Setenv("MUSTER_DATA", dataFolder), os.Setenv("MUSTER_STACK", "shop"))
}

// start runs a program in the background, until close.
func (d *demo) start(name string, args ...string) error {
	logPath := filepath.Join(folder, name+".log")
	fmt.Printf("$ %s >%s &\n", strings.Join(args, " "), logPath)
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	// Ctrl-C reaches only the demo, which then stops things in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	d.daemons = append(d.daemons, daemon{cmd.Process, ended})
	go func() {
		_ = cmd.Wait() // ProcessState says the same
		d.fail(fmt.Errorf("%s ended early (%s); see %s", name, cmd.ProcessState, logPath))
		close(ended)
	}()
	return nil
}

func (d *demo) close() {
	for _, running := range slices.Backward(d.daemons) {
		_ = running.process.Signal(syscall.SIGTERM) // it may have ended already
		select {
		case <-running.ended:
		case <-time.After(20 * time.Second):
			_ = running.process.Kill()
			<-running.ended
		}
	}
	stopWebServers()
	d.lock.Close()
}

// stopWebServers ends what the cookbook started. Like any service, those outlive their agents.
func stopWebServers() {
	scripts, _ := filepath.Glob(shopFolder + "/*/server.rb") // the pattern is well formed
	for _, script := range scripts {
		stop := exec.Command(cmp.Or(os.Getenv("MUSTER_RUBY"), "ruby"), script, "stop")
		stop.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if out, err := stop.CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "stopping %s: %v\n%s", script, err, out)
		}
	}
}

// muster shows a command, and runs it.
func (d *demo) muster(args ...string) error {
	fmt.Println("$ bin/muster", strings.Join(args, " "))
	cmd := exec.CommandContext(d.ctx, "bin/muster", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := cmd.Run(); err != nil {
		return cmp.Or(context.Cause(d.ctx), fmt.Errorf("muster %s: %w", args[0], err))
	}
	return nil
}

// output runs a command out of sight.
func (d *demo) output(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(d.ctx, args[0], args[1:]...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", cmp.Or(context.Cause(d.ctx), fmt.Errorf("%s %s: %w: %s", args[0], args[1], err, stderr.String()))
	}
	return strings.TrimSpace(string(out)), nil
}

func (d *demo) await(what string, ready func() bool) error {
	deadline := time.After(90 * time.Second)
	for !ready() {
		select {
		case <-d.ctx.Done():
			return context.Cause(d.ctx)
		case <-deadline:
			return fmt.Errorf("waited in vain for %s", what)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}
