package packaging

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// journal holds a numbered file for each change of state that dpkg has not yet merged into its status file.
const journal = "/var/lib/dpkg/updates"

func journalTime() time.Time {
	info, err := os.Stat(journal)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Interrupted tells whether a dpkg was killed at its work, after which apt refuses to do anything. It starts no process.
func Interrupted() bool {
	entries, _ := os.ReadDir(journal)
	numbered := func(entry os.DirEntry) bool { return strings.Trim(entry.Name(), "0123456789") == "" }
	return slices.ContainsFunc(entries, numbered) && heldLock(dpkgLocks) == ""
}

// Mend finishes what an earlier dpkg left undone. A repair that fails is only logged, since the next command may be
// the one that replaces or removes the broken package.
func (t Tools) Mend(ctx context.Context) error {
	if err := t.await(ctx, dpkgLocks, time.Now().Add(lockPatience)); err != nil {
		return err
	}
	listing, err := t.Query(ctx, "", "dpkg-query", "--show", "--showformat", `${Status} ${Package}:${Architecture}\n`)
	if err != nil {
		return err
	}
	unconfigured, halfInstalled := Interrupted(), []string(nil)
	for line := range strings.Lines(listing.Stdout) {
		fields := strings.Fields(line)
		if len(fields) != 4 || fields[0] != "install" {
			continue
		}
		if flag, state := fields[1], fields[2]; flag == "reinstreq" || state == "half-installed" {
			halfInstalled = append(halfInstalled, fields[3])
		} else if state == "unpacked" || state == "half-configured" {
			unconfigured = true
		}
	}
	if unconfigured {
		err = t.repair(ctx, "configuring what dpkg left unfinished", "dpkg", "--force-confdef", "--force-confold", "--configure", "-a")
	}
	if err == nil && len(halfInstalled) > 0 {
		err = t.repair(ctx, "installing again what dpkg left half installed", slices.Concat(Apt(), []string{"--reinstall", "install"}, halfInstalled)...)
	}
	return err
}

func (t Tools) repair(ctx context.Context, what string, argv ...string) error {
	fmt.Fprintf(t.Log, "First %s\n", what)
	status, _, err := t.run(ctx, argv)
	if err == nil && status != 0 {
		fmt.Fprintf(t.Log, "WARN: %s failed with status %d; `dpkg --audit` lists the packages\n", what, status)
	}
	return err
}
