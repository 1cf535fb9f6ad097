package system

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const (
	throwaway = "../../tools/throwaway"
	// scriptVariable tells the test's copy in the throwaway root which script is its own.
	scriptVariable = "MUSTER_SYSTEM_SCRIPT"
	// daemonPackage is small, and has an init script that works without systemd.
	daemonPackage = "memcached"
)

func TestScripts(t *testing.T) {
	if script := os.Getenv(scriptVariable); script != "" {
		runInside(t, script)
		return
	}
	if os.Geteuid() != 0 && os.Getenv("CI") != "true" {
		t.Skip("installing packages and adding users needs real root, even in a throwaway root")
	}
	self, err := os.Executable()
	must(t, err)
	agent := filepath.Join(t.TempDir(), "muster-agent")
	output(t, "", "env", "CGO_ENABLED=0", "go", "build", "-o", agent, "muster/agent/cmd/muster-agent")
	// Looking at each file keeps go test from reusing a result after it has changed.
	for _, dir := range []string{"../../agent", "testdata"} {
		must(t, filepath.Walk(dir, func(_ string, _ os.FileInfo, err error) error { return err }))
	}
	where := output(t, "", cmp.Or(os.Getenv("MUSTER_RUBY"), "ruby"), "-rrbconfig", "-e", "puts RbConfig.ruby, RbConfig::CONFIG['prefix']")
	ruby, prefix, _ := strings.Cut(strings.TrimSpace(where), "\n")
	here, err := os.Getwd()
	must(t, err)
	scripts, err := filepath.Glob("testdata/*.txtar")
	must(t, err)
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			args := []string{"--show", filepath.Dir(self), "--show", filepath.Dir(agent), "--show", here}
			if prefix != "/usr" {
				args = append(args, "--show", prefix)
			}
			text, err := os.ReadFile(script)
			must(t, err)
			var debs string
			if strings.Contains(string(text), "$DEBS") {
				debs = download(t, daemonPackage)
				args = append(args, "--show", debs)
			}
			cmd := exec.Command(throwaway, append(args, self, "-test.run=^TestScripts$", "-test.timeout=5m")...)
			cmd.Env = []string{scriptVariable + "=" + script, "AGENT=" + agent, "MUSTER_RUBY=" + ruby, "DEBS=" + debs, "PATH=" + os.Getenv("PATH")}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func runInside(t *testing.T, script string) {
	if name, _ := os.Hostname(); name != "throwaway" {
		t.Fatalf("%s is set outside a throwaway root: unset it", scriptVariable)
	}
	tools, err := filepath.Abs("testdata/bin")
	must(t, err)
	testscript.Run(t, testscript.Params{Files: []string{script}, Setup: func(env *testscript.Env) error {
		for _, name := range []string{"AGENT", "MUSTER_RUBY", "DEBS"} {
			env.Setenv(name, os.Getenv(name))
		}
		env.Setenv("PATH", strings.Join([]string{env.WorkDir + "/bin", tools, filepath.Dir(os.Getenv("MUSTER_RUBY")), "/usr/sbin:/usr/bin:/sbin:/bin"}, ":"))
		env.Setenv("HOME", "/root")
		env.Setenv("TMPDIR", "/tmp")
		env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
		return nil
	}})
}

// download fetches a package, and those that it needs and this machine lacks, into a folder that git ignores.
func download(t *testing.T, name string) string {
	dir, err := filepath.Abs("../../.tools/debs")
	must(t, err)
	must(t, os.MkdirAll(dir, 0o755))
	args := []string{"-q", "-o", "APT::Sandbox::User=root", "download"}
	for line := range strings.Lines(output(t, dir, "apt-get", "--simulate", "--reinstall", "--no-install-recommends", "install", name)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "Inst" {
			args = append(args, fields[1])
		}
	}
	output(t, dir, "apt-get", args...)
	return dir
}

func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var problems strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &problems)
	}
	return string(out)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
