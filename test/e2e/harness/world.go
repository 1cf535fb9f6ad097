package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"muster/shared/operator"
)

type worldKey struct{}

// world is what one script has started.
type world struct {
	work       string
	env        []string
	plane      Plane
	access     Access
	agents     map[string]*process
	remembered string
}

func (w *world) path(name string) string { return filepath.Join(w.work, name) }

// reporter is what a test and a script have in common.
type reporter interface {
	Log(...any)
	Fatal(...any)
}

// close ends every process, and shows their logs if the script failed.
func (w *world) close(t reporter) {
	var ending sync.WaitGroup
	for _, agent := range w.agents {
		ending.Go(func() { agent.end(syscall.SIGTERM) })
	}
	ending.Wait()
	w.plane.Stop()
	fault := w.plane.Fault()
	if test, ok := t.(interface{ Failed() bool }); ok && test.Failed() || fault != nil {
		logs, _ := filepath.Glob(w.path("*.log")) // the pattern is well formed
		for _, path := range logs {
			text, _ := os.ReadFile(path)
			t.Log(filepath.Base(path) + ":\n" + string(text[max(0, len(text)-3000):]))
		}
	}
	if fault != nil {
		t.Fatal(fault)
	}
}

// await gives up at once when the plane has a fault.
func (w *world) await(check func() error) error {
	var fault error
	err := await(cmp.Or(w.access.Patience, patience), func() (err error) {
		if fault = w.plane.Fault(); fault == nil {
			err = check()
		}
		return err
	})
	return cmp.Or(fault, err)
}

func (w *world) output(name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := program(w.work, w.env, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, stderr.String())
	}
	return string(out), nil
}

// list returns what `muster ARGS --json` prints.
func list[T any](w *world, args ...string) (items []T, err error) {
	out, err := w.output("muster", append(args, "--json")...)
	if err == nil {
		err = json.Unmarshal([]byte(out), &items)
	}
	return items, err
}

func (w *world) join(endpoint string, hosts []string) error {
	create := []string{"token", "create", "--uses", strconv.Itoa(len(hosts))}
	if w.access.SSM {
		create = append(create, "--ssm")
	}
	token, err := w.output("muster", create...)
	if err != nil {
		return err
	}
	for _, host := range hosts {
		if _, err := w.output("muster-agent", "register", "--endpoint", endpoint, "--token", strings.TrimSpace(token),
			"--hostname", host, "--private-ip", "127.0.0.1", "--root", w.path(host)); err != nil {
			return err
		}
		if err := w.startAgent(host); err != nil {
			return err
		}
	}
	for _, host := range hosts {
		if err := w.await(func() error { return w.status([]string{host, "registered"}) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) startAgent(host string) (err error) {
	if w.agents[host].running() {
		return fmt.Errorf("the agent of %s is running already", host)
	}
	w.agents[host], err = start(host, program(w.work, w.env, "muster-agent", "run", "--root", w.path(host)))
	return err
}

// state describes all that an operator can see, except when each agent was last heard.
func (w *world) state() (string, error) {
	hosts, err := list[operator.Instance](w, "instances")
	if err != nil {
		return "", err
	}
	queries := [][]string{{"stacks"}, {"layers"}, {"token", "list"}}
	for i, host := range hosts {
		hosts[i].LastSeenAt = operator.Time{}
		queries = append(queries, []string{"commands", host.Hostname})
	}
	state, err := json.MarshalIndent(hosts, "", "  ")
	if err != nil {
		return "", err
	}
	for _, query := range queries {
		out, err := w.output("muster", append(query, "--json")...)
		if err != nil {
			return "", err
		}
		state = append(state, out...)
	}
	return string(state), nil
}
