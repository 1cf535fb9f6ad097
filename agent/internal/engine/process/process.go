// Package process starts the commands of a run, as the cookbooks' Ruby would have started them.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"muster/agent/internal/session"
)

const (
	defaultTimeout = time.Hour
	// Grace is the time between SIGTERM and SIGKILL.
	Grace       = 10 * time.Second
	defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// Parent is the state of the Ruby process. Recipes may change it, and commands inherit it.
type Parent struct {
	Env   map[string]Bytes `json:"env"`
	Dir   string           `json:"dir"`
	Umask Mode             `json:"umask"`
	// FirstUmask is the one that Ruby was started with, and so this process's own.
	FirstUmask Mode `json:"first_umask"`
}

// Self is this process as a parent, for commands that no recipe has asked for.
func Self() Parent {
	p := Parent{Env: map[string]Bytes{}, Dir: "/"}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		p.Env[name] = Bytes(value)
	}
	return p
}

// Abs takes a relative path from the parent's folder.
func (p Parent) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Dir, path)
}

// Settings are what a resource or a guard may say about how its command runs.
type Settings struct {
	Cwd string `json:"cwd"`
	// Environment is laid over the parent's. A nil value removes the variable.
	Environment map[string]*Bytes `json:"environment"`
	User        Account           `json:"user"`
	Group       Account           `json:"group"`
	Umask       *Mode             `json:"umask"`
	// Timeout is in seconds.
	Timeout float64 `json:"timeout"`
	// Input is what the command reads.
	Input Bytes `json:"input"`
	// Login gives the command its user's groups, and the variables that name the user.
	Login bool `json:"login"`
}

// Run runs a command to its end and returns its exit status. Not starting, a timeout and death by a
// signal are errors. Both of its streams go to output, or nowhere if that is nil.
func (p Parent) Run(ctx context.Context, argv []string, s Settings, output io.Writer) (int, error) {
	ctx, cancel := s.limit(ctx)
	defer cancel()
	if output == nil {
		return p.run(ctx, argv, s, func(*exec.Cmd) {})
	}
	pipe, err := NewPipe(output)
	if err != nil {
		return 0, err
	}
	defer pipe.Close()
	return p.run(ctx, argv, s, func(cmd *exec.Cmd) { cmd.Stdout, cmd.Stderr = pipe.Child, pipe.Child })
}

// limit ends the context at the timeout.
func (s Settings) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(time.Duration(s.Timeout*float64(time.Second)), defaultTimeout)
	return context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("%w after %s: raise its timeout property if it needs longer", ErrTimeout, timeout))
}

func (p Parent) run(ctx context.Context, argv []string, s Settings, prepare func(*exec.Cmd)) (int, error) {
	cmd, err := p.command(ctx, argv, s)
	if err != nil {
		return 0, err
	}
	prepare(cmd)
	killAt := make(chan time.Time, 1)
	defer context.AfterFunc(ctx, func() { killAt <- time.Now().Add(Grace) })()
	err = cmd.Run()
	switch {
	case err != nil && ctx.Err() != nil:
		if cmd.Process != nil {
			endGroup(cmd.Process.Pid, <-killAt)
		}
		return 0, context.Cause(ctx)
	case errors.Is(err, syscall.ENOEXEC): // a script without a #! line, which shells accept
		return p.run(ctx, append([]string{"/bin/sh", cmd.Path}, argv[1:]...), s, prepare)
	case cmd.ProcessState == nil:
		return 0, fmt.Errorf("starting the command: %w", err)
	case !cmd.ProcessState.Exited():
		return 0, fmt.Errorf("the command %s", Ending(cmd.ProcessState))
	}
	return cmd.ProcessState.ExitCode(), nil
}

// endGroup lets a process group that has had SIGTERM use up its grace, and kills what is left.
func endGroup(group int, killAt time.Time) {
	for time.Now().Before(killAt) && session.GroupLives(group) {
		time.Sleep(20 * time.Millisecond)
	}
	_ = syscall.Kill(-group, syscall.SIGKILL)
}

// ErrTimeout is in the error of a command that outlived its timeout.
var ErrTimeout = errors.New("the command was stopped")

// Ending says how a process ended, as the rest of a sentence.
func Ending(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return fmt.Sprintf("was killed by signal %d (%s)", status.Signal(), unix.SignalName(status.Signal()))
	}
	return fmt.Sprintf("exited with status %d", state.ExitCode())
}

func (p Parent) command(ctx context.Context, argv []string, s Settings) (*exec.Cmd, error) {
	if len(argv) == 0 {
		return nil, errors.New("the command is empty")
	}
	dir := p.Abs(s.Cwd)
	folder, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("entering the command's cwd: %w", err)
	}
	env := map[string]Bytes{}
	maps.Copy(env, p.Env)
	identity, err := s.identity(env)
	if err != nil {
		return nil, err
	}
	for name, value := range s.Environment {
		if delete(env, name); value != nil {
			env[name] = *value
		}
	}
	program, err := lookPath(argv[0], cmp.Or(string(env["PATH"]), defaultPath), dir)
	if err != nil {
		return nil, err
	}
	// A umask belongs to a whole process, so a shell sets it between fork and exec.
	if umask := *cmp.Or(s.Umask, &p.Umask); umask != p.FirstUmask {
		argv = append([]string{"sh", "-c", fmt.Sprintf(`umask %s; exec "$@"`, umask), "sh", program}, argv[1:]...)
		program = "/bin/sh"
	}
	// A child enters its folder as its new user, who may inherit one that they could not enter, such as /root.
	if here, err := os.Stat("."); err == nil && s.Cwd == "" && os.SameFile(here, folder) {
		dir = ""
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Args, cmd.Dir, cmd.Env = argv, dir, make([]string, 0, len(env))
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+string(value))
	}
	// A group of its own lets a timeout reach the command's children. It stays in the run's session,
	// by which the agent finds everything that a run started.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = Grace
	cmd.SysProcAttr.Credential = identity
	if s.Input != "" {
		cmd.Stdin = strings.NewReader(string(s.Input))
	}
	return cmd, nil
}

func credential(user, group Account) (*syscall.Credential, error) {
	uid, err := user.UID(os.Geteuid())
	if err != nil {
		return nil, err
	}
	gid, err := group.GID(os.Getegid())
	if err != nil {
		return nil, err
	}
	if uid == os.Geteuid() && gid == os.Getegid() {
		return nil, nil
	}
	if os.Geteuid() != 0 {
		return nil, errors.New("only root can run a command as another user or group")
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// lookPath searches the command's PATH, which need not be this process's.
func lookPath(name, path, dir string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, folder := range filepath.SplitList(path) {
		if found, err := exec.LookPath(Parent{Dir: dir}.Abs(filepath.Join(folder, name))); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("there is no program %q on PATH: %w", name, syscall.ENOENT)
}

var shellWords = strings.Fields(`! . : alias bg break case cd command continue do done elif else esac eval exec exit export
	fc fg fi for getopts hash if in jobs read readonly return set shift then times trap type ulimit umask unalias unset
	until wait while`)

// Split turns a command line into arguments. As in Ruby, only a line with shell syntax goes through the
// shell, so an unknown program in a plain line is an error and not exit status 127.
func Split(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 0 {
		return nil
	}
	if strings.ContainsAny(line, "*?{}[]<>()~&|\\$;'`\"\n#") || strings.Contains(words[0], "=") || slices.Contains(shellWords, words[0]) {
		return []string{"/bin/sh", "-c", line}
	}
	return words
}
