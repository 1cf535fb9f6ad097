package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const caseDir, outDir = "/srv/case", "/srv/out"

// entry describes one file under outDir, or the probe's output.
type entry struct{ name, text string }

// observe runs a case twice and describes the outcome in the form of a want.
func observe(in io.Reader, out io.Writer) error {
	if name, _ := os.Hostname(); name != "throwaway" {
		return errors.New("a case changes the host, so it runs only inside tools/throwaway")
	}
	var j job
	if err := json.NewDecoder(in).Decode(&j); err != nil {
		return err
	}
	if err := unpack(j.Files); err != nil {
		return err
	}
	var before []entry
	for i, script := range []string{"before.sh", "between.sh"} {
		if _, ok := j.Files[script]; ok {
			if err := logged("sh", "-eu", script); err != nil {
				return fmt.Errorf("%s: %w", script, err)
			}
		}
		if err := runOnce(out, i+1, j); err != nil {
			return err
		}
		after, err := snapshot(j.Files)
		if err != nil {
			return err
		}
		printChanges(out, before, after)
		if i == 1 && slices.Equal(before, after) {
			fmt.Fprintln(out, "unchanged")
		}
		before = after
		if err := os.RemoveAll(outDir + "/notes"); err != nil {
			return err
		}
	}
	return nil
}

func unpack(files map[string]string) error {
	syscall.Umask(0o022)
	var err error
	for _, dir := range []string{caseDir, outDir} {
		err = errors.Join(err, os.RemoveAll(dir), os.MkdirAll(dir, 0o755))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(caseDir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files[name]), 0o644))
	}
	return errors.Join(err, os.Chdir(caseDir))
}

func logged(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd.Run()
}

func runOnce(out io.Writer, number int, j job) error {
	if err := os.WriteFile("updated", nil, 0o644); err != nil {
		return err
	}
	args := append([]string{"solo", "-c", caseDir + "/solo.rb", "-j", caseDir + "/node.json"}, strings.Fields(j.Files["flags"])...)
	status := "0"
	if err, exit := logged(j.Agent, args...), new(exec.ExitError); errors.As(err, &exit) {
		status = "nonzero"
	} else if err != nil {
		return err
	}
	fmt.Fprintf(out, "== run %d: exit %s\n", number, status)
	updated, err := os.ReadFile("updated")
	for line := range strings.Lines(string(updated)) {
		// The results were recorded without Chef 12's names for a platform's own type.
		fmt.Fprint(out, "updated ", strings.NewReplacer("apt_package[", "package[", "linux_user[", "user[").Replace(line))
	}
	return err
}

func printChanges(out io.Writer, before, after []entry) {
	for _, old := range before {
		if !slices.ContainsFunc(after, func(e entry) bool { return e.name == old.name }) {
			fmt.Fprintln(out, "gone", old.name)
		}
	}
	for _, e := range after {
		if !slices.Contains(before, e) {
			fmt.Fprint(out, e.text)
		}
	}
}

func snapshot(files map[string]string) (entries []entry, err error) {
	err = filepath.Walk(outDir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == outDir {
			return err
		}
		name := strings.TrimPrefix(path, outDir+"/")
		text, err := describe(path, name, info)
		entries = append(entries, entry{name, text})
		return err
	})
	if _, ok := files["probe.sh"]; ok {
		output, _ := exec.Command("sh", "probe.sh").Output() // only its output was recorded
		entries = append(entries, entry{"/probe", "probe\n" + quote(output)})
	}
	return entries, err
}

func describe(path, name string, info fs.FileInfo) (string, error) {
	stat := info.Sys().(*syscall.Stat_t)
	owner, err := user.LookupId(fmt.Sprint(stat.Uid))
	if err != nil {
		return "", err
	}
	group, err := user.LookupGroupId(fmt.Sprint(stat.Gid))
	if err != nil {
		return "", err
	}
	head := fmt.Sprintf("%s:%s %s", owner.Username, group.Name, name)
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return fmt.Sprintf("link %s -> %s\n", head, target), err
	case info.IsDir():
		return fmt.Sprintf("dir %04o %s\n", stat.Mode&0o7777, head), nil
	}
	data, err := os.ReadFile(path)
	return fmt.Sprintf("file %04o %s\n%s", stat.Mode&0o7777, head, quote(data)), err
}

func quote(data []byte) string {
	var text strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(string(data), "\r", `\r`)) {
		text.WriteString("  |" + line)
		if !strings.HasSuffix(line, "\n") {
			text.WriteString("\n  (no newline)\n")
		}
	}
	return text.String()
}
