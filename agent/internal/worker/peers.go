package worker

import (
	"encoding/json"
	"fmt"

	"muster/agent/internal/mirror"
	"muster/agent/internal/state"
	"muster/shared/protocol"
)

// peersDir has the host's copies of its stack's roster, and of what its peers saved.
const peersDir = "peers"

func rosterCopy(root state.Root) mirror.Copy { return mirror.Copy(root.State(peersDir, "roster")) }
func nodesCopy(root state.Root) mirror.Copy  { return mirror.Copy(root.State(peersDir, "nodes")) }

// decodeBlob reads a blob's text into a value that has a field for its format.
func decodeBlob(text []byte, into any, format *int) error {
	err := json.Unmarshal(text, into)
	if *format > protocol.Format {
		return protocol.NewerFormat(*format)
	}
	return err
}

// savedNodes returns each protocol.SharedNode by instance ID. The host is always shown as it is now, so one
// that came online after the roster was made brings its own.
func (in inputs) savedNodes(selfID string) (nodes map[string]json.RawMessage, err error) {
	if nodes = map[string]json.RawMessage{}; in.nodes != nil {
		if nodes, err = protocol.SplitNodes(in.nodes); err != nil {
			return nil, fmt.Errorf("reading the peers' saved nodes: %w", err)
		}
	}
	var own protocol.SharedNode
	if nodes[selfID] == nil && json.Unmarshal(in.node, &own) == nil {
		var levels struct{ Automatic json.RawMessage }
		_ = json.Unmarshal(own.Levels, &levels) // only a stack with a chef-repo has any
		own.Facts = levels.Automatic
		nodes[selfID], err = json.Marshal(own)
	}
	return nodes, err
}
