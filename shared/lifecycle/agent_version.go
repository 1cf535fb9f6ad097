package lifecycle

// LatestAgent, as a stack's agent version, follows the control plane's own.
const LatestAgent = "LATEST"

// AgentPin says which agent a stack's hosts get.
type AgentPin struct {
	// Version is as the operator gave it. While it is empty, a running agent is left as it is.
	Version string `json:"version,omitempty"`
	// ReleaseID is what new hosts install. While it is empty, that is the current release.
	ReleaseID string `json:"release_id,omitempty"`
}

// AgentTrialSeconds is how long a new agent has to check in before its host returns to the old one.
// That must happen well before the host counts as lost, or a command as unanswered.
func (s Settings) AgentTrialSeconds() int {
	s = s.Filled()
	return max(10, min(s.SilenceTimeout/5, s.AnswerTimeout/3))
}
