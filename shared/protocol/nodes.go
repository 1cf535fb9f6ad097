package protocol

import "encoding/json"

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
	// Normal has the attributes that cookbooks set, less those named like secrets.
	Normal json.RawMessage `json:"normal,omitempty"`
	// Levels has the members default, override and automatic, from the last Setup or converge of a stack with a chef-repo.
	Levels json.RawMessage `json:"levels,omitempty"`
	// Withheld says why attributes are missing, if some are.
	Withheld string `json:"withheld,omitempty"`
}
