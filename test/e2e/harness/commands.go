package harness

import (
	"errors"
	"fmt"
	"regexp"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

func scriptCommands() map[string]scriptCommand {
	commands := map[string]scriptCommand{
		"join": command(1, func(ts *testscript.TestScript, w *world, hosts []string) error {
			return w.join(ts.Getenv("ENDPOINT"), hosts)
		}),
		"remember": command(0, func(_ *testscript.TestScript, w *world, _ []string) (err error) {
			w.remembered, err = w.state()
			return err
		}),
		"agent":   command(2, agent),
		"server":  command(1, server),
		"capture": command(2, capture),
		"until":   command(1, func(_ *testscript.TestScript, w *world, args []string) error { return w.until(args) }),
	}
	for name, c := range checks {
		commands[name] = command(c.arguments, func(_ *testscript.TestScript, w *world, args []string) error { return c.run(w, args) })
	}
	return commands
}

// command adapts a function that needs at least so many arguments.
func command(arguments int, run func(*testscript.TestScript, *world, []string) error) scriptCommand {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < arguments {
			ts.Fatalf("this command takes at least %d arguments, and no !", arguments)
		}
		ts.Check(run(ts, ts.Value(worldKey{}).(*world), args))
	}
}

func (w *world) until(args []string) error {
	c, known := checks[args[0]]
	if !known || len(args[1:]) < c.arguments {
		return fmt.Errorf("%q is not a check with its arguments", args)
	}
	return w.await(func() error { return c.run(w, args[1:]) })
}

func agent(_ *testscript.TestScript, w *world, args []string) error {
	signal, ends := map[string]syscall.Signal{"stop": syscall.SIGTERM, "kill": syscall.SIGKILL}[args[0]]
	for _, host := range args[1:] {
		switch {
		case args[0] == "start":
			if err := w.startAgent(host); err != nil {
				return err
			}
		case !ends:
			return errors.New("usage: agent start|stop|kill HOST")
		case !w.agents[host].running():
			return fmt.Errorf("the agent of %s is not running", host)
		default:
			w.agents[host].end(signal)
		}
	}
	return nil
}

func server(ts *testscript.TestScript, w *world, args []string) error {
	plane, ok := w.plane.(*local)
	switch {
	case !ok:
		return errors.New("only scripts that run against `muster serve` can start and kill the server")
	case args[0] == "start":
		endpoint, err := plane.serve(args[1:]...)
		ts.Setenv("ENDPOINT", endpoint)
		return err
	case args[0] == "kill" && plane.server.running():
		plane.server.end(syscall.SIGKILL)
		return nil
	}
	return errors.New("usage: server start [FLAG...], or server kill while it runs")
}

func capture(ts *testscript.TestScript, _ *world, args []string) error {
	pattern, err := regexp.Compile("(?m)" + args[1])
	if err != nil {
		return err
	}
	match := pattern.FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) < 2 {
		return fmt.Errorf("the output has no match with a group for %#q", args[1])
	}
	ts.Setenv(args[0], match[1])
	return nil
}
