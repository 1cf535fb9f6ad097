package faults

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"

	"muster/shared/operator"
)

// once compares the server's commands with the IDs that the recipes wrote as they began.
func once(ts *testscript.TestScript, _ bool, hosts []string) {
	for _, host := range hosts {
		runs := map[string]int{}
		for _, id := range strings.Fields(ts.ReadFile(host + ".ran")) {
			runs[id]++
		}
		var commands []operator.Command
		ts.Check(ts.Exec("muster", "commands", host, "--json"))
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &commands))
		assigned := false
		for n, c := range commands {
			// A host has recipes from its second Setup, the first being that of its registration, until a Shutdown.
			assigned = assigned && c.Type != "shutdown" || n > 0 && c.Type == "setup"
			needed := assigned && c.Outcome == "succeeded" && slices.Contains([]string{"setup", "configure"}, c.Type)
			if runs[c.CommandId] > 1 || needed && runs[c.CommandId] == 0 {
				ts.Fatalf("on %s, the %s %s (%s) ran %d times", host, c.Type, c.CommandId, c.Outcome, runs[c.CommandId])
			}
			delete(runs, c.CommandId)
		}
		if len(runs) > 0 {
			ts.Fatalf("%s ran commands that the server has forgotten: %v", host, runs)
		}
	}
}

func tear(ts *testscript.TestScript, _ bool, args []string) {
	percent, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))*percent/100)))
}

func fill(ts *testscript.TestScript, _ bool, args []string) {
	const tmpfs, small = 0x01021994, 128 << 20
	var disk syscall.Statfs_t
	ts.Check(syscall.Statfs(args[0], &disk))
	if disk.Type != tmpfs || disk.Blocks*uint64(disk.Bsize) > small {
		ts.Fatalf("%s is not a small tmpfs", args[0])
	}
	ballast, err := os.OpenFile(filepath.Join(args[0], "ballast"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	ts.Check(err)
	defer ballast.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		ts.Check(err)
	}
}
