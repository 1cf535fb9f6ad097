package session

import (
	"bufio"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestEndReachesEveryGroupOfTheRightSessionOnly(t *testing.T) {
	// With job control, the child has a process group of its own. It ignores SIGTERM, and outlives the leader.
	cmd := exec.Command("bash", "-c", `set -m; (trap '' TERM; echo ready; exec sleep 60) & wait`)
	cmd.Env, cmd.SysProcAttr = append(cmd.Environ(), "MARK=1"), &syscall.SysProcAttr{Setsid: true}
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s, err := Of(cmd.Process.Pid)
	if err != nil || !bufio.NewScanner(out).Scan() {
		t.Fatal("the child did not start: ", err)
	}
	defer s.End(0)
	for name, c := range map[string]struct {
		session Session
		mark    string
		found   bool
	}{
		"itself":       {s, "MARK=1", true},
		"another run":  {s, "MARK=2", false},
		"another boot": {Session{"other", s.leader, s.started}, "MARK=1", false},
		"a reused ID":  {Session{s.boot, s.leader, s.started - 1}, "MARK=1", false},
	} {
		if _, found := Find(c.session.String(), c.mark); found != c.found {
			t.Errorf("%s: found = %v", name, found)
		}
	}
	if n := len(s.members()); n != 2 {
		t.Fatalf("%d members, want 2", n)
	}
	s.End(50 * time.Millisecond)
	if err := cmd.Wait(); err == nil || err.Error() != "signal: terminated" || len(s.members()) > 0 {
		t.Errorf("the leader ended with %v, and %v are left", err, s.members())
	}
}
