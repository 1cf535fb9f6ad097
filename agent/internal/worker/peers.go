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
		return fmt.Errorf("it has format %d, and this agent reads up to format %d; upgrade the agent", *format, protocol.Format)
	}
	return err
}

// savedNodes returns each protocol.SharedNode by instance ID. text is nil if none has been saved.
func savedNodes(text []byte) (map[string]json.RawMessage, error) {
	if text == nil {
		return nil, nil
	}
	nodes, err := protocol.SplitNodes(text)
	if err != nil {
		return nil, fmt.Errorf("reading the peers' saved nodes: %w", err)
	}
	return nodes, nil
}
