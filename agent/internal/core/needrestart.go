package core

import (
	"os"
	"strings"
)

const (
	needrestartFile = "etc/needrestart/conf.d/muster-agent.conf"
	// The agent is static, so only its runs' processes map old libraries, and a restart would cut the run off without replacing its daemons.
	needrestartText = "# " + serviceMark + ".\n$nrconf{override_rc}{qr(^" + serviceName + ")} = 0;\n"
)

// spareFromNeedrestart keeps unattended upgrades from restarting the agent. needrestart may be installed later, so any host with apt gets the file.
func spareFromNeedrestart(h Host) ([]change, error) {
	if _, err := os.Stat(h.Root.Path("etc/apt")); err != nil {
		return nil, nil //nolint:nilerr // a host without apt has no needrestart
	}
	path, err := follow(h.Root, needrestartFile)
	if _, missing := os.Lstat(path); err != nil || missing == nil {
		return nil, err
	}
	return []change{{"write " + path, func() error { return writeText(path, needrestartText, 0o644) }}}, nil
}

func unspareFromNeedrestart(h Host) []change {
	path, err := follow(h.Root, needrestartFile)
	if text, _ := readText(path); err != nil || !strings.Contains(text, serviceMark) {
		return nil
	}
	return []change{{"remove " + path, func() error { return os.Remove(path) }}}
}
