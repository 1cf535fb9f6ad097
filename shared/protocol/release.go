package protocol

// PathAgents is the open route, followed by a SHA-256, from which an agent's binary comes.
const PathAgents = "/install/"

// MaxAgentBytes limits an agent's binary.
const MaxAgentBytes = 256 << 20

// AgentRelease is the agent that a stack has pinned.
type AgentRelease struct {
	Version string `json:"version"`
	// SHA256 has each binary's digest, by Go's name for its architecture.
	SHA256 map[string]string `json:"sha256"`
	// TrialSeconds is how long the release has to check in, before the agent goes back.
	TrialSeconds int `json:"trial_seconds"`
}
