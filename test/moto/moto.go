// Package moto runs moto, an independent imitation of AWS, on loopback for tests.
package moto

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// Region is the one that tests use.
const Region = "us-east-1"

// Server is a running moto.
type Server struct {
	cmd      *exec.Cmd
	url      *url.URL
	accounts atomic.Int64
}

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)`)

// Start installs moto if need be, and returns once it listens.
func Start() (*Server, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "muster").Output()
	if err != nil {
		return nil, err
	}
	need := exec.Command(filepath.Join(strings.TrimSpace(string(module)), "tools", "need"), "moto_server")
	need.Stderr = os.Stderr
	program, err := need.Output()
	if err != nil {
		return nil, fmt.Errorf("finding moto: %w", err)
	}
	s := &Server{cmd: exec.Command(strings.TrimSpace(string(program)), "--host", "127.0.0.1", "--port", "0")}
	s.cmd.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "MOTO_ALLOW_NONEXISTENT_REGION=false",
		// Python loads sitecustomize.py from there.
		"PYTHONPATH="+filepath.Join(strings.TrimSpace(string(module)), "test", "moto"), "PYTHONDONTWRITEBYTECODE=1")
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := s.cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); said.WriteString(lines.Text() + "\n") {
		if m := listening.FindStringSubmatch(lines.Text()); m != nil {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			s.url, err = url.Parse(m[1])
			return s, err
		}
	}
	return nil, errors.Join(fmt.Errorf("moto ended at once:\n%s", said.String()), s.cmd.Wait())
}

// Stop ends moto.
func (s *Server) Stop() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait() // it reports the kill
}

// Account is an empty AWS account of its own. Serve it on loopback, and use that as every service's endpoint.
// Bucket names are shared by all accounts, as on AWS.
type Account struct {
	ID    string
	proxy *httputil.ReverseProxy
	// dynamo is held for each DynamoDB call, since moto loses updates that run side by side.
	dynamo sync.Mutex
}

// NewAccount returns an account that nothing has used.
func (s *Server) NewAccount() *Account {
	a := &Account{ID: fmt.Sprintf("%012d", 100_000_000_000+s.accounts.Add(1))}
	a.proxy = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(s.url)
			r.Out.Host = r.In.Host // moto puts it in the URLs that it returns
			r.Out.Header.Set("X-Moto-Account-Id", a.ID)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	return a
}

func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.Header.Get("X-Amz-Target"), "DynamoDB") {
		a.dynamo.Lock()
		defer a.dynamo.Unlock()
	}
	a.proxy.ServeHTTP(w, r)
}
