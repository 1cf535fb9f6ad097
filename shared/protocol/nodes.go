package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// The limits of what peers see: of one node's attributes, and of a stack's together.
const (
	MaxSharedNodeBytes  = 512 << 10
	MaxSharedNodesBytes = 32 << 20
)

// Nodes is what recipes can search of a stack's saved nodes.
type Nodes struct {
	Format int `json:"format"`
	// Nodes are by instance ID.
	Nodes map[string]SharedNode `json:"nodes"`
}

// SharedNode is one instance's saved node, as its peers see it.
type SharedNode struct {
	SHA256 string `json:"sha256"`
	// Facts are some of the host's automatic attributes, from the last Setup or converge of a stack with a chef-repo.
	Facts json.RawMessage `json:"facts,omitempty"`
	// Normal has the attributes that cookbooks set, less those named like secrets.
	Normal json.RawMessage `json:"normal,omitempty"`
	// Levels has the members default and override, from the same run as Facts.
	Levels json.RawMessage `json:"levels,omitempty"`
	// Withheld says why attributes are missing, if some are.
	Withheld string `json:"withheld,omitempty"`
}

// NewerFormat is the error for a blob of this format, which is later than Format.
type NewerFormat int

func (f NewerFormat) Error() string {
	return fmt.Sprintf("it has format %d, and this agent reads up to format %d; upgrade the agent", int(f), Format)
}

// SplitNodes returns each SharedNode in the text of a Nodes, by instance ID. Where the text has a node
// on each line, as the control plane writes it, none of them is parsed.
func SplitNodes(text []byte) (map[string]json.RawMessage, error) {
	var whole struct {
		Format int                        `json:"format"`
		Nodes  map[string]json.RawMessage `json:"nodes"`
	}
	first, lines, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	if end := bytes.LastIndexByte(lines, '\n') + 1; len(lines) > 0 {
		first, lines = append(bytes.Clone(first), lines[end:]...), lines[:end]
	}
	err := json.Unmarshal(first, &whole)
	if whole.Format > Format {
		return nil, NewerFormat(whole.Format)
	}
	if err != nil || whole.Nodes == nil {
		return map[string]json.RawMessage{}, err
	}
	for line := range bytes.Lines(lines) {
		id, node, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(",")), []byte(`":`))
		whole.Nodes[string(bytes.TrimPrefix(id, []byte(`"`)))] = bytes.TrimSpace(node)
	}
	return whole.Nodes, nil
}

// Summary decodes a SharedNode's text without its Normal and Levels, and reads past those only if some were withheld.
func Summary(text json.RawMessage) (node SharedNode, err error) {
	if bytes.HasSuffix(text, []byte(`"}`)) { // Withheld is the last member
		err = json.Unmarshal(text, &node)
		node.Normal, node.Levels = nil, nil
		return node, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, err = decoder.Token()
	for _, member := range []struct {
		key   string
		value any
	}{{"sha256", &node.SHA256}, {"facts", &node.Facts}} {
		if key, _ := decoder.Token(); err != nil || key != member.key {
			break
		}
		err = decoder.Decode(member.value)
	}
	return node, err
}
