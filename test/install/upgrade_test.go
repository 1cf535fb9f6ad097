package install

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"muster/shared/installation"
)

func build(t *testing.T, output, version, source string) string {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w -X main.version="+version, "-o", output, source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if text, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", source, err, text)
	}
	return output
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// background starts a program, and returns what stops it.
func background(t *testing.T, cmd *exec.Cmd) (stop func(os.Signal)) {
	must(t, cmd.Start())
	stop = func(signal os.Signal) { _, _ = cmd.Process.Signal(signal), cmd.Wait() }
	t.Cleanup(func() { stop(syscall.SIGTERM) })
	return stop
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestAgentsFollowThePinAndGoBack(t *testing.T) {
	const source, bad = "muster/agent/cmd/muster-agent", "./testdata/muster-agent"
	for _, sources := range []string{"../../agent", "../../cli", "../../functions", "../../shared", "testdata"} {
		// Looking at each file keeps go test from reusing a result after one has changed.
		must(t, filepath.Walk(sources, func(_ string, _ os.FileInfo, err error) error { return err }))
	}
	programs, root, s := t.TempDir(), t.TempDir(), server{t.TempDir()}
	t.Setenv(programsVariable, programs)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	build(t, filepath.Join(programs, "muster"), "1", "muster/cli/cmd/muster")

	// Each start of the server publishes one release.
	binaries, digests, endpoint := map[string]string{}, map[string]string{}, ""
	stopServer := func(os.Signal) {}
	publish := func(version, source string) {
		binaries[version] = build(t, filepath.Join(t.TempDir(), installation.AgentFile(runtime.GOARCH)), version, source)
		digests[version] = fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, binaries[version]))))
		stopServer(os.Interrupt)
		listen := "127.0.0.1:0"
		if address, err := url.Parse(endpoint); err == nil && address.Host != "" {
			listen = address.Host
		}
		must(t, os.RemoveAll(filepath.Join(s.data, "endpoint")))
		stopServer = background(t, s.command("serve", "--listen", listen, "--agents", filepath.Dir(binaries[version])))
		await(t, "the server", func() bool { return exists(filepath.Join(s.data, "endpoint")) && s.command("stacks").Run() == nil })
		endpoint = strings.TrimSpace(read(t, filepath.Join(s.data, "endpoint")))
	}
	file := filepath.Join(t.TempDir(), "muster.yaml")
	declare := func(agent string) {
		must(t, os.WriteFile(file, []byte("stack: shop\nsettings: {heartbeat: 1s, answer-timeout: 30s}\nlayers: {web: {}}\n"+agent), 0o644))
	}
	pin := func(version string) {
		declare("agent: " + version)
		s.muster(t, "apply", "-f", file, "--yes")
	}
	publish("v1", source)
	declare("")
	s.muster(t, "apply", "-f", file, "--yes")
	for _, version := range []string{"crashes", "hangs", "damaged"} {
		publish(version, bad)
	}
	publish("v2", source)
	must(t, os.WriteFile(filepath.Join(s.data, "blobs", "agents", digests["damaged"]), []byte("#!/bin/sh\n"), 0o600))
	contains(t, s.muster(t, "token", "install"), digests["v1"]) // what the stack began with
	declare("agent: v3")
	output, _ := s.command("plan", "-f", file).CombinedOutput()
	contains(t, string(output), `no agent version "v3"`, "v1, v2")

	installed, original := binaries["v1"], read(t, binaries["v1"])
	agent := func(args ...string) string {
		output, err := exec.Command(installed, append(args, "--root", root)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", args, err, output)
		}
		return string(output)
	}
	agent("register", "--endpoint", endpoint, "--hostname", "web1", "--token", strings.TrimSpace(s.muster(t, "token", "create")))
	log, err := os.Create(filepath.Join(t.TempDir(), "agent.log"))
	must(t, err)
	t.Cleanup(func() { t.Log(read(t, log.Name())) })
	start := func() func(os.Signal) {
		cmd := exec.Command(installed, "run", "--root", root)
		cmd.Stderr = log
		return background(t, cmd)
	}
	reports := func(version, problem string) {
		t.Helper()
		await(t, version+" and "+problem, func() bool {
			host := s.instances(t)[0]
			return host.ReportedAgentVersion == version && strings.Contains(host.AgentProblem, problem) && (problem != "" || host.AgentProblem == "")
		})
		s.muster(t, "setup", "web1", "--wait", "--timeout", "1m")
	}
	stop := start()
	s.awaitStatus(t, "registered")
	s.muster(t, "assign", "web1", "--layer", "web", "--wait")
	reports("v1", "")

	pin("crashes")
	reports("v1", "the upgrade to crashes failed: it ended before it had checked in (exit status 2)")
	contains(t, s.muster(t, "instances"), "agent: the upgrade to crashes failed")
	stop(syscall.SIGTERM)
	stop = start()
	reports("v1", "crashes failed")

	pin("LATEST")
	reports("v2", "")
	contains(t, s.muster(t, "token", "install"), digests["v2"])
	contains(t, agent("agent_report"), "running as PID", "v2, up to date")
	contains(t, read(t, filepath.Join(root, "etc/init.d/muster-agent")), installed)
	stop(syscall.SIGKILL)
	start()
	reports("v2", "")

	pin("hangs")
	reports("v2", "did not check in within 10s")
	pin("damaged")
	reports("v2", "does not match its SHA-256")
	pin("v1")
	reports("v1", "")

	if tries := strings.Count(read(t, log.Name()), "msg=upgrading"); tries != 4 {
		t.Errorf("there were %d trials; want one each of crashes, v2, hangs and v1", tries)
	}
	if read(t, installed) != original {
		t.Error("the installed binary has changed")
	}
	s.muster(t, "deregister", "web1")
	await(t, "the releases to go", func() bool { return !exists(filepath.Join(root, "var/lib/muster/agents")) })
}
