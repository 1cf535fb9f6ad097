package rig

import (
	"fmt"
	"os"
	"strings"
)

// Memory reads a line of a process's status, such as VmRSS, in MiB.
func Memory(pid int, name string) (mib float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), name+":")
	_, err = fmt.Sscan(rest, &mib)
	return mib / 1024, err
}

// CPU is the user and system time so far of a process and of the descendants that were waited for, in seconds.
func CPU(pid int) (seconds float64, err error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	var user, system, childUser, childSystem float64
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:17], " "), &user, &system, &childUser, &childSystem)
	return (user + system + childUser + childSystem) / 100, err
}
