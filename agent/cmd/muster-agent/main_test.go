package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"muster/agent/internal/state"
	"muster/agent/loop"
	"muster/shared/protocol"
)

var token = "mst1." + strings.Repeat("a", 16) + "." + strings.Repeat("b", 48)

// The test binary stands in for the agent's, so these tests use real processes.
func TestMain(m *testing.M) {
	if os.Getenv("MUSTER_TEST_AS_AGENT") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

type host struct {
	*testing.T
	*server
	root string
}

func newHost(t *testing.T) host {
	h := host{t, newServer(t), filepath.Join(t.TempDir(), strings.Repeat("long", 30))}
	h.expect(1, "the token is used up", h.register(strings.ReplaceAll(token, "b", "c"))...)
	h.expect(0, "Registered web1 in the stack shop, as the instance i0", h.register(token)...)
	return h
}

func (h host) register(token string) []string {
	return []string{"register", "--endpoint", h.URL, "--token", token, "--hostname", "web1"}
}

func (h host) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(h.Context(), time.Minute)
	h.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, os.Args[0], append(args, "--root", h.root)...)
	cmd.Env = append(cmd.Environ(), "MUSTER_TEST_AS_AGENT=1")
	return cmd
}

func (h host) expect(status int, text string, args ...string) {
	h.Helper()
	cmd := h.command(args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), text) {
		h.Fatalf("%s ended with %v and %q, want %d and %q", args[0], cmd.ProcessState, out, status, text)
	}
}

func (h host) start() *exec.Cmd {
	cmd := h.command("run")
	h.must(cmd.Start())
	h.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

func (h host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func receive[T any](h host, from <-chan T) T {
	h.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		h.Fatal("nothing came from the agent")
		panic("unreachable")
	}
}

func (h host) wantResult(outcome protocol.Outcome, message string) {
	h.Helper()
	if got := receive(h, h.results); got.Outcome != outcome || message != "" && !strings.Contains(got.Failure.Message, message) {
		h.Fatalf("result = %s %+v, want %s with %q", got.Outcome, got.Failure, outcome, message)
	}
}

func (h host) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(h.root, name))
	return string(data)
}

func TestFromRegisteringToDeregistering(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.expect(0, "already registered as web1", h.register(token)...)
	h.expect(1, "muster deregister web1", "register", "--endpoint", h.URL+"/other", "--token", token)
	h.expect(1, "no agent is running", "ring")
	h.expect(0, "core motd: would write", "setup", "--why-run")
	if identity := h.read("var/lib/muster/identity.json"); identity == "" || strings.Contains(identity, "bbbbbbbb") {
		t.Errorf("the identity is missing, or holds the token: %s", identity)
	}

	h.change(func() {
		h.run = &protocol.Run{
			CommandID: "c1", Type: protocol.Setup, Cause: "registered", Core: []string{"hosts", "motd"},
			Self: protocol.Peer{Hostname: "web1", Status: "online", PrivateIP: "127.0.0.1"},
		}
	})
	agent := h.start()
	h.wantResult(protocol.Succeeded, "")
	h.change(func() {
		if !strings.HasPrefix(h.log, "muster: setup on web1; cause: registered; cookbooks: none\n") || !strings.Contains(h.read("etc/hosts"), "127.0.0.1 web1\n") {
			t.Errorf("log = %q, hosts = %q", h.log, h.read("etc/hosts"))
		}
	})
	h.expect(1, "another muster-agent is running", "run")

	h.change(func() { h.run = &protocol.Run{CommandID: "c2", Type: "teleport"} })
	h.expect(0, "", "ring")
	h.wantResult(protocol.Failed, `"teleport" is unsupported`)

	h.change(func() { h.run = &protocol.Run{CommandID: "c3", Type: protocol.Deregister} })
	_ = h.command("ring").Run() // the heartbeat after the last result may have come first
	h.must(agent.Wait())
	if left := h.read("etc/hosts") + h.read("etc/motd") + h.read("var/lib/muster/identity.json"); left != "" {
		t.Errorf("left behind: %s", left)
	}
	h.expect(78, "not registered", "run")
	h.expect(0, "instance i1", h.register(token)...)

	h.change(func() { h.revoked = h.keys[1] })
	h.expect(0, "instance i2", h.register(token)...)
}

func TestACopiedRootIsAClone(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	original := h.root
	h.root = t.TempDir()
	h.must(os.CopyFS(h.root, os.DirFS(original)))
	h.expect(78, "is a clone", "run")
	h.change(func() { h.machine = "the server is not asked again" })
	h.expect(78, "muster-agent register", "run")
	h.expect(0, "instance i1", h.register(token)...)
}

func TestARunThatIsCutOff(t *testing.T) {
	t.Parallel()
	crash := func(h host, agent *exec.Cmd) { h.must(agent.Process.Kill()); _ = agent.Wait() }
	for name, c := range map[string]struct {
		cut     func(h host, agent *exec.Cmd, worker int)
		outcome protocol.Outcome
		message string
	}{
		"a killed run names its signal": {func(h host, _ *exec.Cmd, worker int) {
			h.must(syscall.Kill(worker, syscall.SIGKILL))
		}, protocol.Failed, "signal 9 (SIGKILL); the host may have run out of memory"},
		"also when it can catch it": {func(h host, _ *exec.Cmd, worker int) {
			h.must(syscall.Kill(worker, syscall.SIGTERM))
		}, protocol.Failed, "SIGTERM"},
		"terminated": {func(h host, _ *exec.Cmd, _ int) {
			h.change(func() { h.unwanted = true })
			h.expect(0, "", "ring")
		}, protocol.Terminated, "terminated"},
		"the agent is stopped": {func(h host, agent *exec.Cmd, _ int) {
			h.must(agent.Process.Signal(syscall.SIGTERM))
			h.must(agent.Wait())
		}, protocol.Interrupted, "stopped"},
		"the agent crashes": {func(h host, agent *exec.Cmd, _ int) { crash(h, agent); h.start() }, protocol.Interrupted, "crashed"},
		"and tears its journal": {func(h host, agent *exec.Cmd, _ int) {
			crash(h, agent)
			h.must(os.Truncate(filepath.Join(h.root, "var/lib/muster/journal.json"), 20))
			h.start()
		}, protocol.Interrupted, "journal"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.change(func() {
				h.run = &protocol.Run{CommandID: "c1", Type: protocol.Setup, Roster: &protocol.Download{URL: "/hang"}}
			})
			agent := h.start()
			receive(h, h.hung)
			var entry loop.Entry
			h.must(state.Load(filepath.Join(h.root, "var/lib/muster/journal.json"), &entry))
			worker, err := strconv.Atoi(strings.Fields(entry.Process)[0])
			h.must(err)

			c.cut(h, agent, worker)
			h.wantResult(c.outcome, c.message)
			if args, _ := os.ReadFile("/proc/" + strconv.Itoa(worker) + "/cmdline"); len(args) > 0 || len(h.hung) > 0 {
				t.Errorf("the worker %q is alive, or the command ran again", args)
			}
		})
	}
}

func TestAHostThatCannotEnrolStaysRegistered(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	h := newHost(t)
	// Where the SSM agent is installed outside PATH, another's registration stops the enrolment.
	registration := filepath.Join(h.root, "var/lib/amazon/ssm/registration")
	h.must(os.MkdirAll(filepath.Dir(registration), 0o755))
	h.must(os.WriteFile(registration, []byte(`{"ManagedInstanceID": "mi-theirs"}`), 0o600))
	h.change(func() { h.ssm = &protocol.SSM{Region: "eu-west-1"} })
	h.expect(1, "registered, but not enrolled with SSM", h.register(token)...)
	h.change(func() { h.ssm = nil })
	h.expect(0, "already registered as web1", h.register(token)...)
}

func TestTheServiceIsForTheRealHostOnly(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.expect(1, "cannot go with --root", append(h.register(token), "--service")...)
}
