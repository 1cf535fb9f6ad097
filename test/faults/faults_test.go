package faults

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/test/e2e/harness"
)

const (
	throwaway = "../../tools/throwaway"
	// workVariable tells a test's copy of itself where its script works.
	workVariable = "MUSTER_FAULTS_WORK"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// TestFaults runs each script in a copy of this process. They mostly wait, so all run at once, whatever -parallel says.
func TestFaults(t *testing.T) {
	plain := func(t *testing.T) { passes(t, again(t, t.TempDir(), harness.Programs())) }
	var running sync.WaitGroup
	for name, launch := range map[string]func(*testing.T){
		"kills-in-a-burst":        plain,
		"torn-journal":            plain,
		"skewed-clocks":           func(t *testing.T) { passes(t, again(t, t.TempDir(), harness.WithSettableClocks(t))) },
		"full-disk-on-a-host":     func(t *testing.T) { onSmallDisk(t, "8m") },
		"full-disk-on-the-server": func(t *testing.T) { onSmallDisk(t, "96m") },
		"partition":               acrossAWire,
	} {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				p := params(t, name) // which also tells the test cache of the programs' sources
				if p.WorkdirRoot = os.Getenv(workVariable); p.WorkdirRoot != "" {
					testscript.Run(t, p)
					return
				}
				must(t, filepath.Walk("testdata", func(_ string, _ os.FileInfo, err error) error { return err }))
				launch(t)
			})
		})
	}
	running.Wait()
}

// onSmallDisk gives the script a tmpfs as $DISK. A throwaway root may not mount, so that is done
// beforehand, in a mount namespace that ends with the test.
func onSmallDisk(t *testing.T, size string) {
	needRoot(t)
	disk := t.TempDir()
	mount := []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs -o size=$1 small "$2" && shift 2 && exec "$@"`, "-", size, disk}
	cmd := again(t, "/tmp", harness.Programs(), append(mount, machine(t, disk)...)...)
	cmd.Env = append(cmd.Env, "DISK="+disk)
	passes(t, cmd)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 && os.Getenv("CI") != "true" {
		t.Skip("making mounts and networks needs root")
	}
}

func params(t *testing.T, name string) testscript.Params {
	p := harness.Params(t, harness.NewLocal, "testdata/"+name+".txtar")
	p.Cmds["once"], p.Cmds["tear"], p.Cmds["fill"], p.Cmds["far"], p.Cmds["wire"] = once, tear, fill, far, wire
	setUp := p.Setup
	p.Setup = func(env *testscript.Env) error {
		env.Setenv("DISK", os.Getenv("DISK"))
		if err := os.CopyFS(env.WorkDir, os.DirFS("testdata/stack")); err != nil {
			return err
		}
		return setUp(env)
	}
	return p
}

func ruby(t *testing.T) (program, prefix string) {
	where, err := exec.Command(cmp.Or(os.Getenv("MUSTER_RUBY"), "ruby"), "-rrbconfig", "-e", "puts RbConfig.ruby, RbConfig::CONFIG['prefix']").Output()
	must(t, err)
	program, prefix, _ = strings.Cut(strings.TrimSpace(string(where)), "\n")
	return program, prefix
}

// machine begins a command line that runs in a throwaway root, whose writes under shared last.
func machine(t *testing.T, shared string) []string {
	self, err := os.Executable()
	must(t, err)
	args := []string{throwaway, "--keep", shared, "--show", filepath.Dir(self), "--show", harness.Programs(), "--show", "."}
	if _, prefix := ruby(t); prefix != "/usr" {
		args = append(args, "--show", prefix)
	}
	return args
}

func environment(t *testing.T, programs string) []string {
	program, _ := ruby(t)
	return []string{"PATH=" + programs + ":" + os.Getenv("PATH"), "MUSTER_RUBY=" + program, "AWS_EC2_METADATA_DISABLED=true"}
}

// again prepares a copy of this test, behind the wrapper's command line.
func again(t *testing.T, work, programs string, wrapper ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	args := append(wrapper, self, "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(environment(t, programs), workVariable+"="+work, harness.ProgramsVariable+"="+programs)
	cmd.Stdout = &strings.Builder{}
	cmd.Stderr = cmd.Stdout
	return cmd
}

func passes(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	must(t, cmd.Start())
	passed(t, cmd)
}

func passed(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	err := cmd.Wait()
	if output := cmd.Stdout.(*strings.Builder).String(); err != nil || !strings.Contains(output, "--- PASS: "+t.Name()+"/") {
		t.Fatalf("%v\n%s", err, output)
	}
}
