package main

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
	"muster/shared/operator"
)

// server is `muster serve` with TLS and its default settings, and the processes that were started beside it.
type server struct {
	ctx           context.Context
	fail          context.CancelCauseFunc
	dir, endpoint string
	api           *client.Client
	pid           int
	running       sync.WaitGroup
}

func withServer(ctx context.Context, work string, use func(*server) error) (err error) {
	s := &server{}
	if s.dir, err = os.MkdirTemp(work, ""); err != nil {
		return err
	}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	defer func() {
		s.fail(nil)
		if s.running.Wait(); err == nil {
			err = os.RemoveAll(s.dir)
		} else {
			err = fmt.Errorf("%w; the logs are in %s", err, s.dir)
		}
	}()
	data := filepath.Join(s.dir, "data")
	if err := os.Setenv("MUSTER_DATA", data); err != nil {
		return err
	}
	if s.pid, err = s.start("server", nil, "bin/muster", "serve", "--listen", "127.0.0.1:0", "--tls"); err != nil {
		return err
	}
	err = s.await(20*time.Millisecond, func() (bool, error) {
		line, _ := os.ReadFile(filepath.Join(data, "endpoint")) // it appears when the server is ready
		s.endpoint = strings.TrimSpace(string(line))
		return s.endpoint != "", nil
	})
	if err != nil {
		return err
	}
	if s.api, err = client.New(ctx, client.Config{Data: data}); err != nil {
		return err
	}
	return use(s)
}

// start runs a program until the server's use ends.
func (s *server) start(name string, env []string, args ...string) (pid int, err error) {
	log, err := os.Create(filepath.Join(s.dir, name+".log"))
	if err != nil {
		return 0, err
	}
	defer log.Close()
	cmd := exec.CommandContext(s.ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, append(os.Environ(), env...)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	s.running.Go(func() { s.fail(errors.Join(fmt.Errorf("%s ended early", name), cmd.Wait())) })
	return cmd.Process.Pid, nil
}

func (s *server) run(args ...string) (string, error) {
	output, err := exec.CommandContext(s.ctx, args[0], args[1:]...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", args[0], args[1], err, output)
	}
	return strings.TrimSpace(string(output)), nil
}

func (s *server) pause(d time.Duration) error {
	select {
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	case <-time.After(d):
		return nil
	}
}

func (s *server) await(every time.Duration, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := s.pause(every); err != nil {
			return err
		}
	}
}

// stack has one layer.
type stack struct{ id, layer, token string }

func (s *server) apply(name, rest string, hosts int) (made stack, err error) {
	file := filepath.Join(s.dir, "muster.yaml")
	if err := os.WriteFile(file, []byte("stack: "+name+"\n"+rest), 0o644); err != nil {
		return made, err
	}
	if _, err := s.run("bin/muster", "apply", "-f", file, "--yes"); err != nil {
		return made, err
	}
	stacks, err := s.api.DescribeStacks(s.ctx, operator.DescribeStacksRequest{Names: []string{name}})
	if err != nil {
		return made, err
	}
	layers, err := s.api.DescribeLayers(s.ctx, operator.DescribeLayersRequest{StackId: stacks[0].StackId})
	if err != nil {
		return made, err
	}
	created, err := s.api.CreateJoinToken(s.ctx, operator.CreateJoinTokenRequest{StackId: stacks[0].StackId, Uses: hosts})
	return stack{stacks[0].StackId, layers[0].LayerId, created.Token}, err
}

// memory reads a line of a process's status, such as VmRSS, in MiB.
func memory(pid int, name string) (mib float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), name+":")
	_, err = fmt.Sscan(rest, &mib)
	return mib / 1024, err
}

// cpu is a process's user and system time so far, in seconds.
func cpu(pid int) (seconds float64, err error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	var user, system float64
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	return (user + system) / 100, err
}
