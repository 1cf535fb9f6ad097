package install

import (
	"crypto/ed25519"
	"encoding/json"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"

	"muster/shared/operator"
)

const sudoers = "/etc/sudoers.d/muster"

func shell(t *testing.T, script string) string {
	t.Helper()
	output, err := paste(systemPath, script, "sh", "-e")
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// addUser gives a user a new key, and returns it.
func (s server) addUser(t *testing.T, name string) string {
	public, _, err := ed25519.GenerateKey(nil)
	must(t, err)
	key, err := ssh.NewPublicKey(public)
	must(t, err)
	file := filepath.Join(t.TempDir(), "id.pub")
	must(t, os.WriteFile(file, ssh.MarshalAuthorizedKey(key), 0o644))
	s.muster(t, "users", "add", name, "--key", file)
	return read(t, file)
}

// synced waits for the sync of users that has this cause to end.
func (s server) synced(t *testing.T, cause string) (found operator.Command) {
	t.Helper()
	await(t, cause, func() bool {
		var commands []operator.Command
		must(t, json.Unmarshal([]byte(s.muster(t, "commands", "web1", "--json")), &commands))
		n := slices.IndexFunc(commands, func(c operator.Command) bool { return c.Cause == cause && c.Status != "pending" })
		if n >= 0 {
			found = commands[n]
		}
		return n >= 0
	})
	return found
}

func as(t *testing.T, name string, args ...string) *exec.Cmd {
	account, err := user.Lookup(name)
	must(t, err)
	uid, _ := strconv.ParseUint(account.Uid, 10, 32)
	gid, _ := strconv.ParseUint(account.Gid, 10, 32)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.SysProcAttr = account.HomeDir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	return cmd
}

func TestUsersGetRealAccountsAndLoseThem(t *testing.T) {
	if !inThrowaway(t) {
		return
	}
	for _, path := range []string{agent, initScript, sudoers, "/var/lib/muster"} {
		must(t, os.RemoveAll(path))
	}
	s := startServer(t)
	follows := func(cause string) {
		t.Helper()
		if c := s.synced(t, cause); c.Status != "successful" {
			t.Fatalf("%s: %+v\n%s", cause, c, shell(t, "opsworks-agent-cli show_log"))
		}
	}
	const keys = "/home/ops/.ssh/authorized_keys"
	key := s.addUser(t, "ops")
	s.muster(t, "users", "allow", "ops", "--sudo")
	shell(t, s.muster(t, "token", "install", "--hostname", "web1"))
	s.awaitStatus(t, "registered")
	contains(t, shell(t, "id ops; stat -c '%U %a' /home/ops/.ssh "+keys+"; visudo -c; sudo -l -U ops"), "uid=4000(ops)", "(opsworks)", "ops 700\nops 600", "NOPASSWD: ALL")
	contains(t, read(t, keys), key)

	// A link in the home folder leads root nowhere.
	shell(t, "mkdir /srv/elsewhere; echo mine > /srv/elsewhere/authorized_keys")
	must(t, as(t, "ops", "sh", "-c", "rm -r .ssh && ln -s /srv/elsewhere .ssh && echo kept > notes").Run())
	key = s.addUser(t, "ops")
	follows("the SSH key of ops changed")
	contains(t, read(t, keys), key)
	if got := shell(t, "cat /srv/elsewhere/*; stat -c %U /srv/elsewhere"); got != "mine\nroot\n" {
		t.Errorf("the link was followed: %s", got)
	}

	session := as(t, "ops", "sleep", "600")
	must(t, session.Start())
	s.muster(t, "users", "revoke", "ops")
	follows("the SSH access of ops was revoked")
	if err := session.Wait(); err == nil || exists(keys) || exists(sudoers) || !exists("/home/ops/notes") {
		t.Errorf("after revoking, the session ended with %v, and there are:\n%s", err, shell(t, "find /home/ops /etc/sudoers.d"))
	}
	contains(t, shell(t, "getent passwd ops; chage -l ops"), "/bin/false", "Jan 02, 1970")
	s.muster(t, "users", "allow", "ops")
	follows("ops was allowed SSH without sudo")
	contains(t, shell(t, "getent passwd ops; sudo -l -U ops || true; cat "+keys), "/bin/bash", "not allowed to run sudo", key)

	file := filepath.Join(t.TempDir(), "id.pub")
	must(t, os.WriteFile(file, []byte(key), 0o644))
	for _, names := range [][2]string{{"ops", "Oncall"}, {"Oncall", "ops"}} {
		s.muster(t, "users", "add", names[1], "--key", file, "--arn", "arn:aws:iam::000000000000:user/muster/ops")
		follows("the SSH user " + names[0] + " was renamed " + names[1])
		contains(t, shell(t, "cd /home/"+names[1]+"; id "+names[1]+"; cat notes .ssh/authorized_keys"), "uid=4000", "kept", key)
	}

	// Someone new with an old name inherits no files.
	s.muster(t, "users", "remove", "ops")
	follows("the SSH user ops was removed")
	s.addUser(t, "ops")
	s.muster(t, "users", "allow", "ops", "--sudo")
	follows("ops was allowed SSH with sudo")
	contains(t, shell(t, "id ops; test ! -e /home/ops/notes; cat /home/ops-4000/notes"), "uid=3999(ops)", "kept")

	// The host's own accounts stay as they are.
	shell(t, "useradd --create-home --uid 5000 backups; useradd --uid 3997 builder")
	const theirs = "grep -E '^(backups|builder):' /etc/passwd /etc/shadow; find /home/backups"
	before := shell(t, theirs)
	for _, c := range [][2]string{{"backups", "the name is taken"}, {"release", "the UID 3997 is taken by builder"}} {
		s.addUser(t, c[0])
		s.muster(t, "users", "allow", c[0], "--sudo")
		if got := s.synced(t, c[0]+" was allowed SSH with sudo"); got.Status != "failed" {
			t.Errorf("got %+v", got)
		}
		contains(t, shell(t, "opsworks-agent-cli show_log sync_remote_users"), c[1])
	}
	contains(t, s.muster(t, "instances"), "backups: the name is taken")
	s.muster(t, "assign", "web1", "--layer", "web", "--wait", "--timeout", "1m")
	if after, rules := shell(t, theirs), read(t, sudoers); after != before || strings.Count(rules, "NOPASSWD") != 1 {
		t.Errorf("the accounts were\n%s\nand are\n%s\nwith the rules\n%s", before, after, rules)
	}

	s.muster(t, "deregister", "web1")
	await(t, "the host to leave", func() bool { return !exists(pidFile) && !exists("/var/lib/muster/identity.json") })
	for _, path := range []string{keys, sudoers, "/usr/sbin/opsworks-agent-cli", "/var/lib/muster/commands"} {
		if exists(path) {
			t.Errorf("%s remains", path)
		}
	}
}
