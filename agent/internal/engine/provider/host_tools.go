package provider

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"muster/agent/internal/engine/process"
)

// hostTools runs the programs with which a host is administered, for one action.
type hostTools struct {
	Request
	ctx      context.Context
	settings process.Settings
}

// newHostTools completes PATH, since a run that cron or su started lacks the sbin folders.
func newHostTools(ctx context.Context, r Request, timeout float64) hostTools {
	folders := filepath.SplitList(string(r.Parent.Env["PATH"]))
	for _, folder := range []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"} {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return hostTools{r, ctx, process.Settings{Timeout: timeout}}.with("PATH", strings.Join(folders, ":"))
}

func (h hostTools) with(variable string, value string) hostTools {
	text := process.Bytes(value)
	environment := map[string]*process.Bytes{}
	maps.Copy(environment, h.settings.Environment)
	environment[variable] = &text
	h.settings.Environment = environment
	return h
}

func (h hostTools) has(program string) bool {
	path := h.settings.Environment["PATH"]
	return path != nil && slices.ContainsFunc(filepath.SplitList(string(*path)), func(folder string) bool {
		_, err := exec.LookPath(filepath.Join(folder, program))
		return err == nil
	})
}

// run logs what the command prints, and fails unless it succeeds.
func (h hostTools) run(argv ...string) error {
	var (
		last   tail
		output io.Writer
	)
	if !h.Sensitive {
		output = io.MultiWriter(&last, h.Output)
	}
	status, err := h.Parent.Run(h.ctx, argv, h.settings, output)
	if err != nil || status == 0 {
		return err
	}
	return h.failure(argv[0], status, string(last))
}

func (h hostTools) step(says string, argv ...string) Step {
	return Step{Says: says, Apply: func() error { return h.run(argv...) }}
}

// ask gets an untranslated answer, whatever its status.
func (h hostTools) ask(argv ...string) (process.Answer, error) {
	return h.Parent.Query(h.ctx, argv, h.with("LC_ALL", "C").settings, "")
}

// read returns the output of a command that must succeed.
func (h hostTools) read(argv ...string) (string, error) {
	answer, err := h.ask(argv...)
	if err == nil && answer.Status != 0 {
		err = h.failure(argv[0], answer.Status, answer.Stderr)
	}
	return answer.Stdout, err
}

// feed passes text on standard input, where no other user can see it.
func (h hostTools) feed(input string, argv ...string) error {
	answer, err := h.Parent.Query(h.ctx, argv, h.settings, input)
	if err == nil && answer.Status != 0 {
		err = h.failure(argv[0], answer.Status, answer.Stderr)
	}
	return err
}

func (h hostTools) failure(program string, status int, output string) error {
	if h.Sensitive {
		return fmt.Errorf("%w %d", ErrExitStatus, status)
	}
	var last tail
	_, _ = last.Write([]byte(output))
	return fmt.Errorf("running %s: %w %d%s", program, ErrExitStatus, status, last.quote())
}

// checkOperand refuses a name that a program would take for an option, or for nothing.
func checkOperand(property, name string) error {
	if name == "" || name[0] == '-' || strings.ContainsAny(name, "\n\x00") {
		return fmt.Errorf("%s is %q: give a name of one line that does not start with a dash", property, name)
	}
	return nil
}
