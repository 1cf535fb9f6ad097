// Package upgrade has a host run the agent that its stack has pinned.
//
// The installed binary is never replaced. Other releases are kept in the agent's state, and the
// installed one runs them as its child, so it is always there to go back. A Follower, in whichever
// process serves, fetches a release and asks for the swap. Launch, in the installed one, makes it.
// The record, the variable and the exit status by which the two talk must hold across all versions.
package upgrade

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"muster/agent/internal/state"
)

const (
	recordFile = "upgrade.json"
	binaries   = "agents"
	// parentVariable has the installed binary's path, in a release that it has started.
	parentVariable = "MUSTER_INSTALLED_AGENT"
	// ExitSwap is the exit status of a release that has stopped to make way for another.
	ExitSwap = 75
)

type release struct {
	Version string `json:"version"`
	SHA256  string `json:"sha256"`
}

func (r release) path(root state.Root) string { return root.State(binaries, r.SHA256, "muster-agent") }

type record struct {
	// Installed is the digest of the binary that the rest is about. A new installation starts afresh.
	Installed string `json:"installed,omitempty"`
	// Running has checked in. It is zero while the installed binary serves.
	Running release `json:"running,omitzero"`
	// Trial has been fetched, and has yet to check in.
	Trial        release `json:"trial,omitzero"`
	TrialSeconds int     `json:"trial_seconds,omitempty"`
	TrialBegun   bool    `json:"trial_begun,omitempty"`
	// Failed is not tried again until the stack has wanted something else.
	Failed  release `json:"failed,omitzero"`
	Problem string  `json:"problem,omitempty"`
}

// load takes a damaged record for none: the installed binary then serves, and fetches the release again.
func load(root state.Root) (r record) {
	if state.Load(root.State(recordFile), &r) != nil {
		return record{}
	}
	return r
}

func (r record) save(root state.Root) error { return state.Save(root.State(recordFile), r) }

func (r *record) fail(bad release, why string) {
	text := fmt.Sprintf("the upgrade to %s failed: %s", bad.Version, strings.Join(strings.Fields(why), " "))
	r.Trial, r.TrialBegun, r.Failed, r.Problem = release{}, false, bad, strings.ToValidUTF8(text[:min(len(text), 400)], "")
}

// prune removes the binaries that the record no longer needs.
func (r record) prune(root state.Root) {
	entries, _ := os.ReadDir(root.State(binaries)) // what is missed now goes after the next upgrade
	for _, entry := range entries {
		if name := entry.Name(); name != r.Running.SHA256 && name != r.Trial.SHA256 {
			_ = os.RemoveAll(root.State(binaries, name))
		}
	}
}

// Forget removes the releases, when the host leaves its stack.
func Forget(root state.Root) error {
	return errors.Join(os.RemoveAll(root.State(recordFile)), os.RemoveAll(root.State(statusFile)), os.RemoveAll(root.State(binaries)))
}

// parent takes the variable out of the environment, which recipes would inherit.
var parent = sync.OnceValue(func() string {
	defer os.Unsetenv(parentVariable)
	return os.Getenv(parentVariable)
})

// Installed is the path of the binary that the service runs.
func Installed() (string, error) {
	if path := parent(); path != "" {
		return path, nil
	}
	return os.Executable()
}

var ownDigest = sync.OnceValues(func() (string, error) { return digestOf("/proc/self/exe") })

func digestOf(path string) (string, error) {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// intact reports whether a release's binary is there, as it was fetched.
func (r release) intact(root state.Root) bool {
	digest, err := digestOf(r.path(root))
	return err == nil && digest == r.SHA256
}

const statusFile = "status.json"

// Status is what the agent that last served said of itself.
type Status struct {
	PID     int    `json:"pid"`
	Version string `json:"version"`
	// Pinned is the stack's version, if it pins one, and Current says that this is its binary.
	Pinned  string `json:"pinned,omitempty"`
	Current bool   `json:"current,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// LastStatus is the zero Status if no agent has served.
func LastStatus(root state.Root) (s Status, err error) {
	if err = state.Load(root.State(statusFile), &s); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return s, err
}

// Alive reports whether the process that wrote the status is still there.
func (s Status) Alive() bool {
	_, err := os.Stat(fmt.Sprint("/proc/", s.PID))
	return err == nil
}
