package protocol

// Error is the body of a refusal. A reply of 429 or 5xx, or one with no such body,
// is a passing fault, and the call is worth trying again.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Stamp comes with CodeStale: a stamp that the server would have accepted just now.
	Stamp int64 `json:"stamp,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// The reasons for a refusal.
const (
	CodeInvalid       = "invalid"        // the request is malformed, or past a limit
	CodeBadToken      = "bad_token"      // wrong, expired or used up
	CodeHostnameTaken = "hostname_taken" // by another instance of the stack
	CodeBadSignature  = "bad_signature"  // also for an instance that the server does not know
	CodeStale         = "stale"          // the stamp was used before, or the clock is off; sign again from Error.Stamp
	CodeRevoked       = "revoked"        // the instance was deleted; this key is of no more use
	CodeCloned        = "cloned"         // another machine has this key; register anew
	CodeCommandGone   = "command_gone"   // the command is unknown, ended or no longer wanted
	CodeUnavailable   = "unavailable"    // a passing fault
)
