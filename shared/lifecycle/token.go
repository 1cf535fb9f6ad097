package lifecycle

import "time"

// Token is a join token, of which only the secret's digest is kept.
type Token struct {
	Stored
	ID           string    `json:"id"`
	StackID      string    `json:"stack_id"`
	SecretSHA256 string    `json:"secret_sha256"`
	Uses         int       `json:"uses"`
	Used         int       `json:"used"`
	CreatedAt    time.Time `json:"created_at"`
	CreatedBy    string    `json:"created_by"`
	ExpiresAt    time.Time `json:"expires_at"`
	// SSM invites the hosts that use the token to enrol.
	SSM bool `json:"ssm,omitempty"`
	// AgentSHA256 names the binaries that an install line with this token downloads, so that retention keeps them.
	AgentSHA256 map[string]string `json:"agent_sha256,omitempty"`
}

// Use spends one of the token's uses.
func (t Token) Use(now time.Time) (Token, error) {
	switch {
	case !now.Before(t.ExpiresAt):
		return t, refuse("the join token expired at %s; make another with `muster token create`", t.ExpiresAt.UTC().Format(time.RFC3339))
	case t.Used >= t.Uses:
		return t, refuse("the join token is used up (%d of %d uses); make another with `muster token create --uses N`", t.Used, t.Uses)
	}
	t.Used++
	return t, nil
}
