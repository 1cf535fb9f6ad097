package install

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/shared/operator"
)

const (
	throwaway = "../../tools/throwaway"
	// programsVariable names the folder of the built programs, for the test's copy inside the throwaway root.
	programsVariable = "MUSTER_TEST_PROGRAMS"
	systemPath       = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inThrowaway reports whether this is a throwaway root. If not, it runs the test again in one.
func inThrowaway(t *testing.T) bool {
	if name, _ := os.Hostname(); name == "throwaway" && os.Getenv(programsVariable) != "" {
		return true
	}
	if os.Geteuid() != 0 && os.Getenv("CI") != "true" {
		t.Skip("only root's throwaway has a writable /usr and /etc")
	}
	for _, sources := range []string{"../../agent", "../../cli", "../../functions", "../../shared"} {
		// Looking at each file keeps go test from reusing a result after one has changed.
		must(t, filepath.Walk(sources, func(_ string, _ os.FileInfo, err error) error { return err }))
	}
	programs := t.TempDir()
	build := exec.Command("go", "build", "-o", programs, "muster/cli/cmd/muster", "muster/agent/cmd/muster-agent")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the programs: %v\n%s", err, output)
	}
	self, err := os.Executable()
	must(t, err)
	inner := exec.Command(throwaway, "--show", programs, "--show", filepath.Dir(self), self, "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	inner.Env = []string{"PATH=" + systemPath, "AWS_EC2_METADATA_DISABLED=true", programsVariable + "=" + programs}
	if output, err := inner.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("in the throwaway root: %v\n%s", err, output)
	}
	return false
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile("/var/log/muster/agent.log")
			t.Fatalf("gave up waiting for %s; the agent's log:\n%s", what, log)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// server is `muster serve` with its own CA, and the stack shop.
type server struct{ data string }

func startServer(t *testing.T) server {
	s := server{t.TempDir()}
	serve := s.command("serve", "--listen", "127.0.0.1:0", "--tls", "--sweep-interval", "1s")
	serve.Stderr = os.Stderr
	must(t, serve.Start())
	t.Cleanup(func() { _, _ = serve.Process.Signal(os.Interrupt), serve.Wait() })
	await(t, "the server", func() bool { return exists(filepath.Join(s.data, "endpoint")) })
	file := filepath.Join(t.TempDir(), "muster.yaml")
	must(t, os.WriteFile(file, []byte("stack: shop\nlayers:\n  web: {}\n"), 0o644))
	s.muster(t, "apply", "-f", file, "--yes")
	return s
}

func (s server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(os.Getenv(programsVariable), "muster"), args...)
	cmd.Env = append(os.Environ(), "MUSTER_DATA="+s.data)
	return cmd
}

func (s server) muster(t *testing.T, args ...string) string {
	t.Helper()
	var errors strings.Builder
	cmd := s.command(args...)
	cmd.Stderr = &errors
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("muster %s: %v\n%s", args, err, &errors)
	}
	return string(output)
}

func (s server) instances(t *testing.T) (list []operator.Instance) {
	must(t, json.Unmarshal([]byte(s.muster(t, "instances", "--json")), &list))
	return list
}

func (s server) awaitStatus(t *testing.T, status string) {
	t.Helper()
	await(t, status, func() bool {
		list := s.instances(t)
		return len(list) == 1 && list[0].Hostname == "web1" && list[0].Status == status
	})
}

// paste feeds a line to a shell, as a terminal would.
func paste(path, line string, shell ...string) (string, error) {
	cmd := exec.Command(shell[0], shell[1:]...)
	cmd.Stdin, cmd.Env = strings.NewReader(line), []string{"PATH=" + path}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// pathOf is a PATH that has only these programs.
func pathOf(t *testing.T, programs ...string) string {
	folder := t.TempDir()
	for _, name := range programs {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(folder, name)))
	}
	return folder
}
