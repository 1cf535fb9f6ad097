// Package worker runs each command in a process of its own: the agent's binary again, in a new session.
// So the agent stays small, survives whatever a recipe does, and can end all of a run at once.
package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"muster/agent/internal/client"
	"muster/agent/internal/core"
	"muster/agent/internal/session"
	"muster/agent/internal/state"
	"muster/agent/loop"
	"muster/shared/protocol"
)

// Subcommand is the hidden command of the agent's binary that must call Main.
const Subcommand = "worker"

// Grace is the usual time between SIGTERM and SIGKILL.
const Grace = 10 * time.Second

// A worker leaves one of these. Only a run that ended by itself may leave processes behind.
const (
	resultFile = "result.json"
	cutOffFile = "cut-off.json"
	// beforeRebootFile is no result of the command, so an agent that finds it after a crash reports no success.
	beforeRebootFile = "before-reboot.json"
)

// A run keeps a little room in this file until it ends, so that filling the disk does not cost it its result.
const (
	reserveFile  = "reserve"
	reserveBytes = 256 << 10
)

// Settings are what every run of one agent has in common.
type Settings struct {
	Root    state.Root
	Address client.Address
	// Agent is the path of the agent's binary, for the service.
	Agent   string
	Version string
	// NodeKey seals the secrets in the host's saved node.
	NodeKey []byte
	// byHand marks a run that run_command started.
	byHand bool
}

// Runner is the loop's runner on a real host.
type Runner struct {
	Settings
	Grace time.Duration
	// Log receives what Undo does.
	Log io.Writer
	// Local is nil on a real machine.
	Local *LocalMachine
}

var plainID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]{0,99}$`)

// fileName makes a command's ID safe in a path.
func fileName(commandID string) string {
	if plainID.MatchString(commandID) {
		return commandID
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(commandID)))
}

// runDir holds a run's files until its result is delivered.
func (s Settings) runDir(commandID string) string {
	if s.byHand { // the agent clears its own runs whenever it has delivered a result
		return s.Root.State(byHandDir)
	}
	return s.Root.State("runs", fileName(commandID))
}

// mark is in the environment of a run's processes.
func (s Settings) mark(commandID string) string { return "MUSTER_RUN=" + s.runDir(commandID) }

func (s Settings) blobPath(commandID string, kind protocol.UploadKind) string {
	if kind == protocol.UploadLog {
		if _, err := os.Stat(s.previewLog(commandID)); err == nil {
			return s.previewLog(commandID)
		}
		return filepath.Join(s.Root.Logs(), "runs", fileName(commandID)+".log")
	}
	return filepath.Join(s.runDir(commandID), string(kind)+".json")
}

func (s Settings) savedResult(commandID string) *protocol.Result {
	return s.saved(commandID, resultFile)
}

func (s Settings) saved(commandID, file string) *protocol.Result {
	var result protocol.Result
	if state.Load(filepath.Join(s.runDir(commandID), file), &result) != nil {
		return nil
	}
	return &result
}

// Recover kills the runs of an earlier agent, also one that a torn journal has forgotten.
func (r Runner) Recover(entry loop.Entry) (finished *protocol.Result) {
	if entry.CommandID != "" {
		// The daemons of a run that finished are meant to stay.
		if finished = r.savedResult(entry.CommandID); finished == nil {
			if left, ok := session.Find(entry.Process, r.mark(entry.CommandID)); ok {
				left.End(r.Grace)
			}
		}
	}
	for _, left := range session.Led(func(args []string) bool {
		return len(args) == 3 && args[1] == Subcommand && filepath.Dir(args[2]) == r.Root.State("runs") &&
			r.savedResult(filepath.Base(args[2])) == nil
	}) {
		left.End(r.Grace)
	}
	r.dropPreviewCookbooks()
	return finished
}

// Size is the length of a run's log, report or node.
func (r Runner) Size(commandID string, kind protocol.UploadKind) int64 {
	info, err := os.Stat(r.blobPath(commandID, kind))
	if err != nil {
		return 0
	}
	return info.Size()
}

// Read returns part of a run's log, report or node.
func (r Runner) Read(commandID string, kind protocol.UploadKind, offset, size int64) ([]byte, error) {
	file, err := os.Open(r.blobPath(commandID, kind))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	_, err = file.ReadAt(data, offset)
	return data, err
}

// Discard removes the files of every run but their logs. One run exists at a time, so the others are leftovers.
func (r Runner) Discard(string) {
	_ = os.RemoveAll(r.Root.State("runs")) // the next run tries again
	r.pruneLogs()
}

// Undo takes back core setup, and drops what the host knew of its stack.
func (r Runner) Undo() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return errors.Join(core.Undo(ctx, core.Host{Root: r.Root, Agent: r.Agent, Log: r.Log}), Forget(r.Root))
}

// Forget removes the cookbooks and run data of the stack that the host was in.
func Forget(root state.Root) error {
	return errors.Join(os.RemoveAll(root.State("runs")), os.RemoveAll(root.State("cookbooks")), os.RemoveAll(root.State(lastRunFile)),
		os.RemoveAll(root.State(historyDir)), os.RemoveAll(root.State(byHandDir)), os.RemoveAll(root.State(nodesDir)), os.RemoveAll(root.State(repoFile)),
		os.RemoveAll(root.State(peersDir)))
}

// Held names the blobs of which the host has a copy.
func (r Runner) Held() protocol.Held {
	return protocol.Held{Roster: rosterCopy(r.Root).Held(), Nodes: nodesCopy(r.Root).Held(), Cookbooks: heldCookbooks(r.Root)}
}
