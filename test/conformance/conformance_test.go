package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

const throwaway = "../../tools/throwaway"

// job is what the test hands to its copy inside the throwaway root.
type job struct {
	Agent string
	Files map[string]string
}

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "observe" {
		if err := observe(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// cannotRun skips, except in CI, where nothing may go untested unnoticed.
func cannotRun(t *testing.T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// rig is what all cases share.
type rig struct{ self, agent, ruby, rubyVersion, rubyPrefix, soloRB string }

func newRig(t *testing.T) rig {
	if out, err := exec.Command(throwaway, "true").CombinedOutput(); err != nil {
		cannotRun(t, "the cases need root or user namespaces, and tools/throwaway failed: %v\n%s", err, out)
	}
	// Ruby is asked where it is, since the name on PATH may be a wrapper.
	where, err := exec.Command(cmp.Or(os.Getenv("MUSTER_RUBY"), "ruby"), "-rrbconfig", "-e", "puts RUBY_VERSION, RbConfig.ruby, RbConfig::CONFIG['prefix']").Output()
	if err != nil {
		cannotRun(t, "the cases need Ruby: install the package ruby, or set MUSTER_RUBY: %v", err)
	}
	r := rig{agent: filepath.Join(t.TempDir(), "muster-agent"), soloRB: string(read(t, "testdata/solo.rb"))}
	var paths string
	r.rubyVersion, paths, _ = strings.Cut(strings.TrimSpace(string(where)), "\n")
	r.ruby, r.rubyPrefix, _ = strings.Cut(paths, "\n")
	if r.self, err = os.Executable(); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "-o", r.agent, "muster/agent/cmd/muster-agent")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the agent: %v\n%s", err, out)
	}
	read(t, throwaway)
	noteSources(t, "../../agent")
	return r
}

// noteSources looks at each file, so that go test does not reuse a result after the agent has changed.
func noteSources(t *testing.T, dir string) {
	err := filepath.Walk(dir, func(_ string, _ os.FileInfo, err error) error { return err })
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCases(t *testing.T) {
	r := newRig(t)
	paths, err := filepath.Glob("cases/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, path := range paths {
		files := map[string]string{}
		for _, file := range txtar.Parse(read(t, path)).Files {
			files[file.Name] = string(file.Data)
		}
		files["solo.rb"] = r.soloRB + files["solo.rb"]
		for _, dialect := range []string{"11", "12", "18"} {
			if only := strings.Fields(files["only"]); len(only) > 0 && !slices.Contains(only, dialect) {
				continue
			}
			if dialect == "18" && files["want.18"] == "" {
				continue // the case uses something that Chef 18 no longer has
			}
			t.Run(dialect+"/"+strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
				if dialect == "18" && strings.HasPrefix(r.rubyVersion, "2.") {
					t.Skipf("dialect 18 needs Ruby 3.0 or later, and this is %s", r.rubyVersion)
				}
				t.Parallel()
				r.check(t, dialect, files)
			})
		}
	}
}

var administers = regexp.MustCompile(`\b(useradd|groupadd|getent|crontab|dpkg-query|update-alternatives)\b|/etc/(init\.d|cron\.d|sudoers|apt|systemd)`)

func (r rig) check(t *testing.T, dialect string, files map[string]string) {
	if os.Geteuid() != 0 && administers.MatchString(files["before.sh"]+files["probe.sh"]) {
		cannotRun(t, "this case changes accounts, packages, crontabs or services, which needs real root")
	}
	for program := range strings.FieldsSeq(files["needs"]) {
		if exec.Command(throwaway, "sh", "-c", `command -v "$0"`, program).Run() != nil {
			cannotRun(t, "this case needs the program %s", program)
		}
	}
	input, err := json.Marshal(job{Agent: r.agent, Files: files})
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"--show", filepath.Dir(r.self), "--show", filepath.Dir(r.agent)}
	if r.rubyPrefix != "/usr" && r.rubyPrefix != "" {
		args = append(args, "--show", r.rubyPrefix)
	}
	cmd := exec.Command(throwaway, append(args, "timeout", "120", r.self, "observe")...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=/root", "LANG=C.UTF-8", "CHEF_DIALECT=" + dialect, "MUSTER_RUBY=" + r.ruby,
		"AWS_EC2_METADATA_DISABLED=true",
	}
	var log bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &log
	got, err := cmd.Output()
	ending := log.Bytes()[max(0, log.Len()-4096):]
	if err != nil {
		t.Fatalf("running the case: %v\n%s", err, ending)
	}
	if diff := gocmp.Diff(cmp.Or(files["want."+dialect], files["want"]), string(got)); diff != "" {
		t.Errorf("the result differs (-Chef +Muster):\n%s\nThe log ends:\n%s", diff, ending)
	}
}
