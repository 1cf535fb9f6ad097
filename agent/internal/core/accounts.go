package core

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"muster/agent/internal/backoff"
)

const (
	// usersGroup is the primary group that OpsWorks gave its users, and that cookbooks name.
	usersGroup  = "opsworks"
	lockedShell = "/bin/false"
)

type account struct {
	login
	locked bool
	// moved says that the plan renames the account to this name.
	moved bool
}

// accounts are the host's. Under --root there are only the ledger's, which have a home folder and nothing else.
type accounts struct {
	Host
	ledger *ledger
	all    []account
}

// read takes the local accounts, and those of a directory service that bear on the stack's users.
func (s *accounts) read() error {
	if !s.ownsSystem() {
		for _, who := range s.ledger.entries {
			s.all = append(s.all, account{login: who})
		}
		return nil
	}
	text, err := readText("/etc/passwd")
	if keys := s.lookups(); len(keys) > 0 {
		found, _ := exec.Command("getent", append([]string{"passwd"}, keys...)...).Output() // it fails if any is unknown
		text += "\n" + string(found)
	}
	for line := range strings.SplitSeq(text, "\n") {
		if fields := strings.Split(line, ":"); len(fields) == 7 {
			uid, err := strconv.Atoi(fields[2])
			if a := (account{login: login{fields[0], uid}, locked: fields[6] == lockedShell}); err == nil && !slices.Contains(s.all, a) {
				s.all = append(s.all, a)
			}
		}
	}
	return err
}

func (s *accounts) lookups() (keys []string) {
	for _, u := range s.Run.Users {
		keys = append(keys, u.Name, strconv.Itoa(u.UID))
	}
	return keys
}

func (s *accounts) ours() []account {
	return slices.DeleteFunc(slices.Clone(s.all), func(a account) bool { return !s.ledger.has(a.login) })
}

func (s *accounts) byUID(uid int) (account, bool) {
	if n := slices.IndexFunc(s.all, func(a account) bool { return a.UID == uid }); n >= 0 {
		return s.all[n], true
	}
	return account{}, false
}

func (s *accounts) home(who login) (string, error) {
	homes, err := follow(s.Root, "home")
	return filepath.Join(homes, who.Name), err
}

// homeObstacle keeps a new account out of a folder that is someone else's.
func (s *accounts) homeObstacle(who login) error {
	home, err := s.home(who)
	if err != nil || slices.ContainsFunc(s.all, func(a account) bool { return a.Name == who.Name }) {
		return err
	}
	info, err := os.Lstat(home)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, renamed := s.byUID(who.UID)
	if stat, ok := info.Sys().(*syscall.Stat_t); renamed || !info.IsDir() || ok && int(stat.Uid) != s.owner(who) {
		return fmt.Errorf("%s exists, and is not this user's home; move it away, or give the user another SSH name", home)
	}
	return nil
}

func (s *accounts) owner(who login) int {
	if s.ownsSystem() {
		return who.UID
	}
	return os.Geteuid()
}

// tool finds a program that only root's PATH may list.
func tool(name string) string {
	if path := "/usr/sbin/" + name; !have(name) && have(path) {
		return path
	}
	return name
}

func (s *accounts) create(ctx context.Context, who login) error {
	home, err := s.home(who)
	if err != nil {
		return err
	}
	if err := s.ledger.add(who); err != nil {
		return err
	}
	if !s.ownsSystem() {
		return os.MkdirAll(home, 0o755)
	}
	err = s.command(ctx, tool("groupadd"), "--force", "--system", usersGroup)
	if err == nil {
		// The password * matches nothing, yet sshd does not take it for a locked account.
		err = s.command(ctx, tool("useradd"), "--uid", strconv.Itoa(who.UID), "--gid", usersGroup, "--create-home", "--home-dir", "/home/"+who.Name,
			"--shell", "/bin/bash", "--password", "*", "--comment", "Muster user", who.Name)
	}
	return err
}

// rename keeps the UID and moves the home folder. usermod does neither for a user who has processes.
func (s *accounts) rename(ctx context.Context, from, to login) error {
	home, err := s.home(from)
	if err != nil {
		return err
	}
	if err := s.ledger.add(to); err != nil {
		return err
	}
	if !s.ownsSystem() {
		err = os.Rename(home, filepath.Join(filepath.Dir(home), to.Name))
	} else if err = endProcesses(ctx, from.UID); err == nil {
		err = s.command(ctx, tool("usermod"), "--login", to.Name, "--home", "/home/"+to.Name, "--move-home", from.Name)
	}
	if err != nil {
		return err
	}
	return s.ledger.drop(from)
}

// lock expires the account, which also stops logins by password and the user's cron jobs.
func (s *accounts) lock(ctx context.Context, who login) error {
	return s.command(ctx, tool("usermod"), "--expiredate", "1970-01-02", "--password", "*", "--shell", lockedShell, who.Name)
}

func (s *accounts) unlock(ctx context.Context, who login) error {
	return s.command(ctx, tool("usermod"), "--expiredate", "", "--shell", "/bin/bash", who.Name)
}

// processesOf lists the living processes whose real UID is this one.
func processesOf(uid int) (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is valid
	for _, path := range paths {
		status, _ := readText(path) // a process may end meanwhile
		pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		dead := strings.Contains(status, "\nState:\tZ") && strings.Contains(status, "\nThreads:\t1\n")
		if err == nil && !dead && strings.Contains(status, fmt.Sprintf("\nUid:\t%d\t", uid)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func endProcesses(ctx context.Context, uid int) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for pids := processesOf(uid); len(pids) > 0; pids = processesOf(uid) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // the next look shows whether it worked
		}
		if backoff.Sleep(ctx, 20*time.Millisecond) != nil {
			return fmt.Errorf("the user's process %d does not end", pids[0])
		}
	}
	return nil
}
