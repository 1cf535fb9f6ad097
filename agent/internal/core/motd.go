package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"muster/agent/internal/stackdata"
	"muster/agent/internal/state"
)

const motdHeading = "This host is managed by Muster.\n"

// motd names the stack, the layers and the host at login. If a recipe or a person later writes another
// message, theirs stays.
type motd struct{}

// message is /etc/motd as it was found: a link, a file, or nothing.
type message struct {
	Exists  bool   `json:"exists"`
	Link    string `json:"link,omitempty"`
	Content []byte `json:"content,omitempty"`
}

func (m message) ours() bool { return strings.HasPrefix(string(m.Content), motdHeading) }

func readMessage(path string) (message, error) {
	if link, err := os.Readlink(path); err == nil {
		return message{Exists: true, Link: link}, nil
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return message{}, nil
	}
	return message{Exists: true, Content: content}, err
}

func motdPaths(h Host) (live, kept string) { return h.Root.Path("etc/motd"), h.Root.State("motd.json") }

func (motd) check(_ context.Context, h Host) ([]change, error) {
	var layers []string
	for _, layer := range stackdata.LayersOf(h.Run, h.Run.Self) {
		layers = append(layers, layer.Shortname)
	}
	text := fmt.Sprintf("%s\n  Stack:    %s\n  Layers:   %s\n  Hostname: %s\n\n",
		motdHeading, h.Run.Stack.Name, cmp.Or(strings.Join(layers, ", "), "none"), h.Run.Self.Hostname)
	path, kept := motdPaths(h)
	now, err := readMessage(path)
	if err != nil || string(now.Content) == text {
		return nil, err
	}
	_, err = os.Stat(kept)
	first := err != nil
	if !first && now.Exists && !now.ours() {
		return nil, nil
	}
	return []change{{"write " + path, func() error {
		if first && !now.ours() {
			if err := state.Save(kept, now); err != nil {
				return err
			}
		}
		if err := writeText(path, text, 0o644); err != nil {
			if first {
				_ = os.Remove(kept) // or the next check would take the old message for a newer one
			}
			return err
		}
		return nil
	}}}, nil
}

func (motd) checkUndo(_ context.Context, h Host) ([]change, error) {
	path, kept := motdPaths(h)
	now, err := readMessage(path)
	if err != nil {
		return nil, err
	}
	var old message
	err = state.Load(kept, &old)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var changes []change
	if now.ours() {
		changes = append(changes, change{"put " + path + " back as it was", func() error {
			switch {
			case !old.Exists:
				return os.Remove(path)
			case old.Link != "":
				return renameio.Symlink(old.Link, path)
			}
			return writeText(path, string(old.Content), 0o644)
		}})
	}
	if err == nil {
		changes = append(changes, change{"remove " + kept, func() error { return os.Remove(kept) }})
	}
	return changes, nil
}
