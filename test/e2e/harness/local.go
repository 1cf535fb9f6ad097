package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// serverVariable names a muster program that serves in place of the scripts' own, so that the CLI and the agent
// can be of another release than the server.
const serverVariable = "MUSTER_TEST_SERVER"

// local is `muster serve` on loopback.
type local struct {
	sweep        string
	work, listen string
	env          []string
	server       *process
}

// NewLocal returns a Plane that runs `muster serve`, with a sweep every second.
func NewLocal() Plane { return &local{listen: "127.0.0.1:0"} }

func (l *local) Start(work string, env []string) (Access, error) {
	l.work, l.env = work, env
	endpoint, err := l.serve()
	return Access{Env: []string{"MUSTER_DATA=" + l.data()}, Endpoint: endpoint}, err
}

func (*local) Fault() error { return nil }

func (l *local) Stop() { l.server.end(syscall.SIGTERM) }

func (l *local) data() string { return filepath.Join(l.work, "server") }

// serve starts the server, on the port that it had before, if any.
func (l *local) serve(flags ...string) (endpoint string, err error) {
	if l.server.running() {
		return "", errors.New("the server is running already")
	}
	announcement := filepath.Join(l.data(), "endpoint")
	if err := os.Remove(announcement); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	args := append([]string{"serve", "--data", l.data(), "--listen", l.listen, "--sweep-interval", cmp.Or(l.sweep, "1s")}, flags...)
	cmd := program(l.work, l.env, "muster", args...)
	if path := os.Getenv(serverVariable); path != "" {
		cmd.Path, cmd.Args[0] = path, path
	}
	if l.server, err = start("server", cmd); err != nil {
		return "", err
	}
	var line []byte
	err = await(patience, func() (err error) {
		if l.server.running() {
			line, err = os.ReadFile(announcement)
		}
		return err
	})
	if !l.server.running() {
		return "", fmt.Errorf("the server ended at once (%s); see server.log", l.server.cmd.ProcessState)
	}
	endpoint = strings.TrimSpace(string(line))
	_, l.listen, _ = strings.Cut(endpoint, "://")
	return endpoint, err
}
