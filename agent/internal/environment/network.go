package environment

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"muster/agent/internal/state"
)

const networkFile = "network.json"

// networkNames are the variables that say how this host reaches others. Programs read the proxies' in either case.
var networkNames = []string{"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir", "aws_ec2_metadata_disabled"}

type variables map[string]string

// network picks those variables from lines of NAME=VALUE, as /etc/environment and os.Environ have them.
func network(lines []string) variables {
	found := variables{}
	for _, line := range lines {
		name, value, assigns := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if assigns && slices.Contains(networkNames, strings.ToLower(name)) {
			found[name] = strings.Trim(value, `"'`)
		}
	}
	return found
}

func (v variables) has(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(v)), func(own string) bool { return strings.EqualFold(own, name) })
}

func systemWide(root state.Root) variables {
	text, _ := os.ReadFile(root.Path("etc/environment")) // many systems have none
	return network(strings.Split(string(text), "\n"))
}

// RememberNetwork keeps the network variables with which the host registered, for when init starts the agent.
// It leaves out those that /etc/environment has, so that an edit of that file takes effect.
func RememberNetwork(root state.Root) error {
	own, system := network(os.Environ()), systemWide(root)
	maps.DeleteFunc(own, func(name, _ string) bool { return system.has(name) })
	return state.Save(root.State(networkFile), own)
}

// LoadSystemNetwork sets those of the network variables in /etc/environment that this process lacks.
func LoadSystemNetwork(root state.Root) { fill(systemWide(root)) }

// LoadRememberedNetwork does the same with those that RememberNetwork kept.
func LoadRememberedNetwork(root state.Root) error {
	var remembered variables
	if err := state.Load(root.State(networkFile), &remembered); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	fill(remembered)
	return nil
}

func fill(from variables) {
	present := network(os.Environ())
	for name, value := range from {
		if !present.has(name) {
			set(name, value)
		}
	}
}
