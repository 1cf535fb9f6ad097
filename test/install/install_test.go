package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	agent      = "/usr/local/bin/muster-agent"
	initScript = "/etc/init.d/muster-agent"
	pidFile    = "/var/lib/muster/service.pid"
)

func TestOneLineTakesAHostIn(t *testing.T) {
	if !inThrowaway(t) {
		return
	}
	// The machine that the root is a view of may have an agent of its own.
	for _, path := range []string{agent, initScript, "/var/lib/muster"} {
		must(t, os.RemoveAll(path))
	}
	s := startServer(t)
	line := s.muster(t, "token", "install", "--hostname", "web1")
	if strings.Count(line, "\n") != 1 {
		t.Fatalf("got %q", line)
	}
	if output, err := s.command("token", "install", "--ssm").CombinedOutput(); err == nil || !strings.Contains(string(output), "--ssm") {
		t.Errorf("with --ssm: %v: %s", err, output)
	}
	t.Run("a fault installs nothing", func(t *testing.T) { refusals(t, s, line) })

	trace, err := paste(systemPath, line, "bash", "-x")
	if err != nil {
		t.Fatalf("%v\n%s", err, trace)
	}
	tokenStaysPrivate(t, line, trace)
	s.awaitStatus(t, "registered")
	s.muster(t, "assign", "web1", "--layer", "web")
	s.awaitStatus(t, "online")

	before, err := os.ReadFile(pidFile)
	must(t, err)
	withWget := pathOf(t, "wget", "uname", "mktemp", "rm", "sha256sum", "id", "install", "mv", "cat", "grep")
	if output, err := paste(withWget, line, "sh"); err != nil || !strings.Contains(output, "already registered as web1") {
		t.Fatalf("the second time: %v\n%s", err, output)
	}
	if after, _ := os.ReadFile(pidFile); string(after) != string(before) {
		t.Errorf("the service was %s, and is now %s", before, after)
	}
	s.muster(t, "setup", "web1", "--wait", "--timeout", "1m")
	s.awaitStatus(t, "online")

	s.muster(t, "deregister", "web1")
	await(t, "the host to leave", func() bool {
		return len(s.instances(t)) == 0 && !exists(initScript) && !exists(pidFile) && !exists("/var/lib/muster/identity.json")
	})
	if output, err := paste(systemPath, line, "sh"); err == nil || !strings.Contains(output, "used up") || exists(initScript) {
		t.Errorf("with the spent token: %v\n%s", err, output)
	}
}

func refusals(t *testing.T, s server, line string) {
	digest := regexp.MustCompile(`s='([0-9a-f]{64})'`).FindStringSubmatch(line)[1]
	refused := func(path, line, want string) {
		t.Helper()
		temporary := t.TempDir()
		output, err := paste(path, "export TMPDIR="+temporary+"; "+strings.TrimSpace(line)+" && echo went on", "sh")
		left, _ := os.ReadDir(temporary)
		if err == nil || !strings.Contains(output, want) || exists(agent) || exists(initScript) || len(left)+len(s.instances(t)) > 0 {
			t.Errorf("got %v, leaving %v; want %q:\n%s", err, left, want, output)
		}
	}
	mainframe := t.TempDir()
	must(t, os.WriteFile(filepath.Join(mainframe, "uname"), []byte("#!/bin/sh\necho Linux s390x\n"), 0o755))
	refused(mainframe+":"+systemPath, line, "this agent is for Linux")
	refused(systemPath, strings.Replace(line, digest, strings.Repeat("0", 64), 1), "downloading the agent failed")

	blob := filepath.Join(s.data, "blobs", "agents", digest)
	must(t, os.Rename(blob, blob+".good"))
	must(t, os.WriteFile(blob, []byte("#!/bin/sh\n"), 0o600))
	refused(systemPath, line, "wrong SHA-256")
	must(t, os.Rename(blob+".good", blob))
}

// tokenStaysPrivate reads the shell's trace, and the processes that are left.
func tokenStaysPrivate(t *testing.T, line, trace string) {
	token := regexp.MustCompile(`mst1[.0-9a-f]+`).FindString(line)
	if strings.Count(trace, token) != 1 || !strings.Contains(trace, "+ echo "+token) {
		t.Errorf("more than echo got the token:\n%s", trace)
	}
	for _, name := range []string{"cmdline", "environ"} {
		paths, err := filepath.Glob("/proc/[0-9]*/" + name)
		must(t, err)
		for _, path := range paths {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), token) {
				t.Errorf("%s has the token", path)
			}
		}
	}
}
