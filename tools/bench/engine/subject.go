package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"muster/tools/bench/target"
)

//go:embed all:workload
var workload embed.FS

// subject is a command to measure. Every run of it must exit with 0, and print proof.
type subject struct {
	name      string
	argv      []string
	env       []string
	proof     string
	resources int
	repeats   int

	seconds []float64
	peakMiB float64
	// processes gives the peak of each process apart.
	processes string
}

// measure counts the user and system time of the command and of all that it waited for.
func (s *subject) measure() error {
	for range s.repeats {
		cmd := s.command(s.argv...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			return fmt.Errorf("running %s: %w\n%s", s.name, err, output)
		}
		if !strings.Contains(string(output), s.proof) {
			return fmt.Errorf("%s did not print %q:\n%s", s.name, s.proof, output)
		}
		state := cmd.ProcessState
		s.seconds = append(s.seconds, (state.UserTime() + state.SystemTime()).Seconds())
		s.peakMiB = max(s.peakMiB, float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	return nil
}

func (s *subject) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), s.env...)
	return cmd
}

// cpu is the median.
func (s *subject) cpu() float64 { return target.Median(s.seconds) }

func unpack(dir string) error {
	files, err := fs.Sub(workload, "workload")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

func preparePuppet() (*subject, error) {
	const dir = "/srv/bench-puppet"
	if err := unpack(dir); err != nil {
		return nil, err
	}
	if output, err := exec.Command("puppet", "apply", dir+"/bench.pp").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("running Puppet (from Debian's package puppet-agent): %w\n%s", err, output)
	}
	// With this flag, a run that changes anything exits with 2.
	return &subject{name: "Puppet, 100", repeats: 1, argv: []string{"puppet", "apply", "--detailed-exitcodes", dir + "/bench.pp"}}, nil
}

// printPeaks is configuration for one run that is not timed. The system reports only the larger of the two peaks.
const printPeaks = `
at_exit do
  peaks = [Process.ppid, Process.pid].map { |id| File.read("/proc/#{id}/status")[/VmHWM:\s*(\d+)/, 1].to_i / 1024.0 }
  puts format('peaks: agent %.1f, Ruby %.1f', *peaks)
end
`

// A cookbook of the workload has a loop, each turn of which does the work of five built-in resources.
type cookbook struct {
	folder, name, title string
	// declares is the number of resources that a turn adds to the run's collection.
	declares int
}

var (
	plain  = cookbook{folder: "cookbooks", name: "bench", declares: 5}
	custom = cookbook{folder: "custom", name: "sites", title: " in custom resources", declares: 6}
)

// prepareMuster scales a cookbook's loop to a number of built-in resources, and converges it.
func prepareMuster(agent, dialect string, c cookbook, resources int) (*subject, error) {
	dir := fmt.Sprintf("/srv/bench-%s-%s-%d", dialect, c.name, resources)
	if err := unpack(dir); err != nil {
		return nil, err
	}
	file := dir + "/" + c.folder + "/" + c.name + "/recipes/default.rb"
	scale := strings.NewReplacer("20.times", fmt.Sprintf("%d.times", resources/5), "/srv/out", fmt.Sprintf("/srv/out%d", resources))
	if err := rewrite(file, file, scale.Replace); err != nil {
		return nil, err
	}
	if err := rewrite(dir+"/solo.rb", dir+"/peaks.rb", func(text string) string { return text + printPeaks }); err != nil {
		return nil, err
	}
	s := &subject{
		name: fmt.Sprintf("Muster as %s, %d%s", dialect, resources, c.title), resources: resources, repeats: 1,
		argv:  []string{agent, "solo", "-c", dir + "/solo.rb", "-j", dir + "/node.json", "-o", c.name},
		env:   []string{"CHEF_DIALECT=" + dialect},
		proof: fmt.Sprintf(" %d resources, 0 actions", resources/5*c.declares),
	}
	if resources == sizes[0] {
		s.repeats = 7
	}
	for range 2 { // the first run makes the changes
		output, err := s.command(agent, "solo", "-c", dir+"/peaks.rb", "-j", dir+"/node.json", "-o", c.name).CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("converging %d resources: %w\n%s", resources, err, output)
		}
		_, rest, _ := strings.Cut(string(output), "peaks: ")
		s.processes, _, _ = strings.Cut(rest, "\n")
	}
	return s, nil
}

func rewrite(from, to string, change func(string) string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, []byte(change(string(text))), 0o644)
}
