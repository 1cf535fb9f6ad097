// Package rig runs `muster serve`, swarms and real agents for the benchmarks, from the top of the repository.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"muster/shared/client"
)

// Server is `muster serve` with TLS and its default settings, and the processes that were started beside it.
type Server struct {
	Ctx           context.Context
	fail          context.CancelCauseFunc
	Dir, Endpoint string
	API           *client.Client
	PID           int
	running       sync.WaitGroup
	swarms        int
}

// With starts a server in a new folder under work, and ends all processes once use returns. The folder stays after an error.
func With(ctx context.Context, work string, use func(*Server) error) (err error) {
	if name, _ := os.Hostname(); name != "throwaway" || work == "" {
		return errors.New("this runs real agents, so it runs only in tools/throwaway: use its target in the Makefile")
	}
	s := &Server{}
	if s.Dir, err = os.MkdirTemp(work, ""); err != nil {
		return err
	}
	s.Ctx, s.fail = context.WithCancelCause(ctx)
	defer func() {
		s.fail(nil)
		if s.running.Wait(); err == nil {
			err = os.RemoveAll(s.Dir)
		} else {
			err = fmt.Errorf("%w; the logs are in %s", err, s.Dir)
		}
	}()
	data := filepath.Join(s.Dir, "data")
	if err := os.Setenv("MUSTER_DATA", data); err != nil {
		return err
	}
	if s.PID, err = s.Start("server", nil, "bin/muster", "serve", "--listen", "127.0.0.1:0", "--tls"); err != nil {
		return err
	}
	err = s.Await(20*time.Millisecond, func() (bool, error) {
		line, _ := os.ReadFile(filepath.Join(data, "endpoint")) // it appears when the server is ready
		s.Endpoint = strings.TrimSpace(string(line))
		return s.Endpoint != "", nil
	})
	if err != nil {
		return err
	}
	if s.API, err = client.New(ctx, client.Config{Data: data}); err != nil {
		return err
	}
	return use(s)
}

// Start runs a program until the server's use ends.
func (s *Server) Start(name string, env []string, args ...string) (pid int, err error) {
	log, err := os.Create(filepath.Join(s.Dir, name+".log"))
	if err != nil {
		return 0, err
	}
	defer log.Close()
	cmd := exec.CommandContext(s.Ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, append(os.Environ(), env...)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	s.running.Go(func() { s.fail(errors.Join(fmt.Errorf("%s ended early", name), cmd.Wait())) })
	return cmd.Process.Pid, nil
}

// Run runs a program to its end, and returns its output.
func (s *Server) Run(args ...string) (string, error) {
	output, err := exec.CommandContext(s.Ctx, args[0], args[1:]...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", args[0], args[1], err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

// Pause fails early if a process ends.
func (s *Server) Pause(d time.Duration) error {
	select {
	case <-s.Ctx.Done():
		return context.Cause(s.Ctx)
	case <-time.After(d):
		return nil
	}
}

// Await polls until done is true or fails.
func (s *Server) Await(every time.Duration, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := s.Pause(every); err != nil {
			return err
		}
	}
}
