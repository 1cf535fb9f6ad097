// Package harness runs testscript files with the real muster and muster-agent, against any control plane.
//
// Each script gets a control plane of its own, whose URL is $ENDPOINT, and those files of the folder stack
// that it does not bring itself. A host's root is the folder of its name. A script that makes a
// token for a host that must run commands passes --ssm=$SSM. Besides testscript's commands:
//
//	join HOST...             register hosts, start their agents, and wait until they are registered
//	agent start HOST...      run the agent in the background, with its output in HOST.log
//	agent stop|kill HOST...  end it with SIGTERM or SIGKILL
//	server start [FLAG...]   start `muster serve` again, on the same folder and port (NewLocal only)
//	server kill              end it with SIGKILL (NewLocal only)
//	capture NAME REGEXP      set a variable to the first group of the match in the last command's output
//	remember                 note the stacks, layers, tokens, hosts and their commands
//	until CHECK...           wait until one of the checks below holds
//
// These checks are commands too:
//
//	status HOST STATUS       the host has this status
//	history HOST STATUS...   this is its whole history, or after "..." the end of it
//	commands HOST TYPE:RESULT...
//	                         these are its commands, likewise; RESULT is the agent's outcome, or else the status
//	peers HOST...            the last Configure of each of these hosts saw exactly these hosts online
//	quiet                    no host has a command to run, or is behind
//	unchanged                all is as it was at remember
//	holds FILE REGEXP        the file exists and matches
//	prints REGEXP PROGRAM... the program succeeds, and its output matches
//	alive FILE, dead FILE    every process whose ID is in the file runs, or none does
//	exited HOST CODE         the host's agent has exited by itself, with this status
package harness

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// Plane is the control plane of one script.
type Plane interface {
	// Start returns once it answers. It may keep files in work, the script's folder. Programs must run with env.
	Start(work string, env []string) (Access, error)
	// Fault returns what the plane has found wrong with itself, if anything. That ends every wait, and fails the script.
	Fault() error
	// Stop ends all that Start began, also when Start failed. It is called after the agents have ended.
	Stop()
}

// Access says how to reach a Plane.
type Access struct {
	// Env has the NAME=VALUE pairs that lead the CLI to it.
	Env []string
	// Endpoint is the URL at which agents register.
	Endpoint string
	// SSM says that hosts must enrol in Systems Manager to be rung. Scripts have it as $SSM.
	SSM bool
	// Patience, if set, replaces the usual bound on each wait.
	Patience time.Duration
}

//go:embed stack
var stack embed.FS

// Main sets these: the folder of the built programs, and the root of the module.
var binaries, module string

// ProgramsVariable names a folder of programs that Main takes as they are, for a test that runs itself again.
const ProgramsVariable = "MUSTER_TEST_PROGRAMS"

// Programs is the folder of muster and muster-agent.
func Programs() string { return binaries }

// Main builds the programs and runs the tests. Call it from TestMain, and exit with its result.
func Main(m *testing.M) int {
	if binaries = os.Getenv(ProgramsVariable); binaries != "" {
		return m.Run()
	}
	var err error
	if binaries, err = os.MkdirTemp("", "muster-e2e-"); err == nil {
		defer os.RemoveAll(binaries)
		err = build()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "building the programs:", err)
		return 1
	}
	return unlessRaces(m.Run())
}

func build() error {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "muster").Output()
	if err != nil {
		return err
	}
	module = strings.TrimSpace(string(dir))
	cmd := exec.Command("go", "build", "-buildvcs=false", raceFlag(), "-o", binaries, "./cli/cmd/muster", "./agent/cmd/muster-agent")
	cmd.Dir, cmd.Stderr = module, os.Stderr
	return cmd.Run()
}

// Run runs each script in dir as a parallel subtest, with a Plane of its own.
func Run(t *testing.T, dir string, newPlane func() Plane) {
	scripts, _ := filepath.Glob(filepath.Join(dir, "*.txtar")) // a bad pattern finds none
	if len(scripts) == 0 {
		t.Fatalf("%s holds no scripts", dir)
	}
	testscript.Run(t, Params(t, newPlane, scripts...))
}

// Params is for a test that runs chosen scripts, or has commands of its own.
func Params(t *testing.T, newPlane func() Plane, scripts ...string) testscript.Params {
	ruby := prepare(t)
	return testscript.Params{
		Files: scripts, Cmds: scriptCommands(), RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error { return setUp(env, newPlane(), ruby) },
	}
}

// prepare returns the Ruby for the agents.
func prepare(t *testing.T) string {
	ruby, err := findRuby()
	if err != nil {
		t.Fatalf("the scripts need Ruby; `make test` finds or installs it: %v", err)
	}
	if module == "" { // the programs were given
		return ruby
	}
	// The test cache sees only what this process reads, so without this it would miss a change to the programs.
	for _, source := range []string{"agent", "cli", "events", "functions", "infra", "shared"} {
		if err := filepath.WalkDir(filepath.Join(module, source), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
	}
	return ruby
}

func findRuby() (string, error) {
	if name := os.Getenv("MUSTER_RUBY"); name != "" {
		return exec.LookPath(name)
	}
	return exec.LookPath("ruby")
}

func setUp(env *testscript.Env, plane Plane, ruby string) error {
	w := &world{work: env.WorkDir, plane: plane, agents: map[string]*process{}}
	env.Values[worldKey{}] = w
	t := env.T()
	env.Defer(func() { w.close(t) })
	err := w.open(env.Vars, env.Getenv("PATH"), ruby)
	env.Vars = w.env
	return err
}

// open completes the folder and the environment, and starts the control plane.
func (w *world) open(env []string, path, ruby string) (err error) {
	w.env = append(slices.Clone(env),
		"PATH="+binaries+string(os.PathListSeparator)+path, "MUSTER_RUBY="+ruby, raceVariable(),
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=unused", "AWS_SECRET_ACCESS_KEY=unused")
	if err := addStack(w.work); err != nil {
		return err
	}
	if w.access, err = w.plane.Start(w.work, slices.Clone(w.env)); err != nil {
		return fmt.Errorf("starting the control plane: %w", err)
	}
	w.env = append(append(w.env, w.access.Env...), "ENDPOINT="+w.access.Endpoint, "SSM="+strconv.FormatBool(w.access.SSM))
	return nil
}

// addStack writes the files of the common stack that the script has not brought itself.
func addStack(work string) error {
	return fs.WalkDir(stack, "stack", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(work, strings.TrimPrefix(path, "stack"))
		if entry.IsDir() {
			return os.MkdirAll(target, 0o755)
		}
		if _, err := os.Stat(target); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		content, err := stack.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(target, content, 0o644)
	})
}
