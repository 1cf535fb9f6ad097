package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"muster/shared/operator"
)

// checks return nil when they hold, and otherwise say what they found.
var checks = map[string]struct {
	arguments int
	run       func(*world, []string) error
}{
	"status":    {2, (*world).status},
	"history":   {2, (*world).history},
	"commands":  {2, (*world).commands},
	"peers":     {1, (*world).peers},
	"quiet":     {0, (*world).quiet},
	"unchanged": {0, (*world).unchanged},
	"holds":     {2, (*world).holds},
	"prints":    {2, (*world).prints},
	"exited":    {2, (*world).exited},
	"alive":     {1, func(w *world, args []string) error { return w.processes(args[0], true) }},
	"dead":      {1, func(w *world, args []string) error { return w.processes(args[0], false) }},
}

func (w *world) status(args []string) error { return w.history([]string{args[0], "...", args[1]}) }

func (w *world) history(args []string) error {
	changes, err := list[operator.StatusChange](w, "history", args[0])
	if err != nil {
		return err
	}
	var got []string
	for _, change := range changes {
		got = append(got, change.Status)
	}
	return sameList("the history of "+args[0], got, args[1:])
}

func (w *world) commands(args []string) error {
	commands, err := list[operator.Command](w, "commands", args[0])
	if err != nil {
		return err
	}
	var got []string
	for _, c := range commands {
		got = append(got, c.Type+":"+cmp.Or(c.Outcome, c.Status))
	}
	return sameList("the commands of "+args[0], got, args[1:])
}

// sameList compares only the end of got if want begins with "...".
func sameList(what string, got, want []string) error {
	end := got
	if want[0] == "..." {
		want = want[1:]
		end = got[max(0, len(got)-len(want)):]
	}
	if !slices.Equal(end, want) {
		return fmt.Errorf("%s: %s", what, strings.Join(got, " "))
	}
	return nil
}

// peers reads what the recipe probe::configure wrote.
func (w *world) peers(hosts []string) error {
	for _, host := range hosts {
		seen, err := os.ReadFile(w.path(host + "/peers"))
		if err != nil {
			return err
		}
		if err := sameList("the peers of "+host, strings.Fields(string(seen)), slices.Sorted(slices.Values(hosts))); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) quiet([]string) error {
	hosts, err := list[operator.Instance](w, "instances")
	for _, host := range hosts {
		if len(host.CommandIds) > 0 || host.Behind != "" {
			return fmt.Errorf("%s is %s, with the commands %q; behind: %q", host.Hostname, host.Status, host.CommandIds, host.Behind)
		}
	}
	return err
}

func (w *world) unchanged([]string) error {
	now, err := w.state()
	if err == nil && now != w.remembered {
		return errors.New(string(diff.Diff("remembered", []byte(w.remembered), "now", []byte(now))))
	}
	return err
}

func (w *world) holds(args []string) error {
	text, err := os.ReadFile(w.path(args[0]))
	if err != nil {
		return err
	}
	return match(args[1], string(text))
}

func (w *world) prints(args []string) error {
	text, err := w.output(args[1], args[2:]...)
	if err != nil {
		return err
	}
	return match(args[0], text)
}

func match(pattern, text string) error {
	found, err := regexp.MatchString("(?m)"+pattern, text)
	if err == nil && !found {
		return fmt.Errorf("no match for %#q in:\n%s", pattern, text)
	}
	return err
}

func (w *world) exited(args []string) error {
	agent := w.agents[args[0]]
	if agent == nil || agent.running() {
		return fmt.Errorf("the agent of %s has not exited", args[0])
	}
	if state := agent.cmd.ProcessState; strconv.Itoa(state.ExitCode()) != args[1] {
		return fmt.Errorf("the agent of %s ended with %s", args[0], state)
	}
	return nil
}

// processes takes a zombie for dead, since a container may have no init to reap it.
func (w *world) processes(file string, wantAlive bool) error {
	text, err := os.ReadFile(w.path(file))
	if err != nil {
		return err
	}
	pids := strings.Fields(string(text))
	if len(pids) == 0 {
		return fmt.Errorf("%s names no process", file)
	}
	for _, pid := range pids {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		if alive := err == nil && !strings.Contains(string(stat), ") Z "); alive != wantAlive {
			return fmt.Errorf("process %s: alive is %t: %s", pid, alive, stat)
		}
	}
	return nil
}
