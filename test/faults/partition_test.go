package faults

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/test/e2e/harness"
)

// acrossAWire joins two throwaway roots by a wire that leads nowhere else. The script runs in the near one,
// with the server. Neither may change its network, so the script asks this process, over a pair of pipes.
func acrossAWire(t *testing.T) {
	needRoot(t)
	shared := t.TempDir()
	shell := startShell(t, shared)
	requests, asking, err := os.Pipe()
	must(t, err)
	listening, replies, err := os.Pipe()
	must(t, err)
	defer replies.Close()
	near := again(t, shared, harness.Programs(), machine(t, shared)...)
	near.ExtraFiles = []*os.File{asking, listening}
	must(t, near.Start())
	asking.Close()
	listening.Close()

	var ends []end
	for lines := bufio.NewScanner(requests); lines.Scan(); {
		if ends == nil {
			ends = []end{{network(t, near), "192.0.2.1", "192.0.2.2"}, {network(t, shell.cmd), "192.0.2.2", "192.0.2.1"}}
			plug(t, ends)
		}
		reply := "0"
		for _, e := range ends {
			switch lines.Text() {
			case "cut": // frames for an address that nobody has vanish, with no error for the sender
				e.ip(t, "neighbour replace "+e.peer+" lladdr 02:00:00:00:00:99 nud permanent dev wire")
			case "heal":
				e.ip(t, "neighbour flush nud all dev wire")
			}
		}
		if line, ok := strings.CutPrefix(lines.Text(), "far "); ok {
			reply = shell.run(t, line)
		}
		fmt.Fprintln(replies, reply)
	}
	passed(t, near)
}

// end is one end of the wire, in the network of the process pid.
type end struct{ pid, address, peer string }

func (e end) ip(t *testing.T, args string) {
	if output, err := exec.Command("nsenter", append([]string{"--net", "--target", e.pid, "ip"}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
		t.Fatalf("ip %s: %v\n%s", args, err, output)
	}
}

func plug(t *testing.T, ends []end) {
	ends[0].ip(t, "link add name wire type veth peer name wire netns "+ends[1].pid)
	for _, e := range ends {
		e.ip(t, "address add "+e.address+"/30 dev wire")
		e.ip(t, "link set wire up")
	}
}

// network returns a process in the network of a throwaway root that is running.
func network(t *testing.T, root *exec.Cmd) (pid string) {
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", root.Process.Pid))
	must(t, err)
	pid = strings.TrimSpace(string(children))
	theirs, err := os.Readlink("/proc/" + pid + "/ns/net")
	must(t, err)
	if ours, _ := os.Readlink("/proc/self/ns/net"); theirs == ours {
		t.Fatalf("process %s has this machine's own network", pid)
	}
	return pid
}

// shell is the far machine. All that it starts ends with its input.
type shell struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
}

func startShell(t *testing.T, shared string) *shell {
	args := append(machine(t, shared), "sh")
	s := &shell{cmd: exec.Command(args[0], args[1:]...)}
	s.cmd.Env, s.cmd.Stderr = environment(t, harness.Programs()), os.Stderr
	output, err := s.cmd.StdoutPipe()
	must(t, err)
	s.input, err = s.cmd.StdinPipe()
	must(t, err)
	s.output = bufio.NewScanner(output)
	must(t, s.cmd.Start())
	t.Cleanup(func() { _, _ = s.input.Close(), s.cmd.Wait() })
	s.run(t, "true")
	return s
}

// run returns the line's exit status.
func (s *shell) run(t *testing.T, line string) string {
	fmt.Fprintln(s.input, line+"\necho $?")
	if !s.output.Scan() {
		t.Fatalf("the far machine ended at %q", line)
	}
	return s.output.Text()
}

var pipes = sync.OnceValues(func() (io.Writer, *bufio.Scanner) {
	return os.NewFile(3, "requests"), bufio.NewScanner(os.NewFile(4, "replies"))
})

func ask(ts *testscript.TestScript, request string) {
	requests, replies := pipes()
	fmt.Fprintln(requests, request)
	if !replies.Scan() || replies.Text() != "0" {
		ts.Fatalf("it ended with the status %q; see far.log", replies.Text())
	}
}

func far(ts *testscript.TestScript, _ bool, args []string) {
	ask(ts, fmt.Sprintf("far export WORK='%s'; cd \"$WORK\"; { %s\t} </dev/null >>far.log 2>&1", ts.Getenv("WORK"), terminated(strings.Join(args, " "))))
}

func terminated(line string) string {
	if strings.HasSuffix(line, "&") {
		return line
	}
	return line + ";"
}

func wire(ts *testscript.TestScript, _ bool, args []string) { ask(ts, args[0]) }
