package protocol

import (
	"errors"
	"regexp"
	"strings"
)

// JoinToken lets a host register with one stack. It is written as
// mst1.ID.SECRET, followed by .FINGERPRINT where the server has its own CA.
type JoinToken struct {
	ID     string
	Secret string
	// CAFingerprint is the SHA-256 of the DER form of the server's CA certificate,
	// which the server sends in its TLS chain. When it is empty, the system's roots apply.
	CAFingerprint string
}

var joinToken = regexp.MustCompile(`^mst1\.([0-9a-f]{16})\.([0-9a-f]{48})(?:\.([0-9a-f]{64}))?$`)

// ParseJoinToken reads a token, ignoring white space around it. Its error never repeats the token.
func ParseJoinToken(text string) (JoinToken, error) {
	m := joinToken.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return JoinToken{}, errors.New("the join token is wrong: it is cut short or is not a Muster token; make one with `muster token create`")
	}
	return JoinToken{ID: m[1], Secret: m[2], CAFingerprint: m[3]}, nil
}

// Text is the token as a user passes it on. It holds the secret.
func (t JoinToken) Text() string {
	return strings.TrimSuffix("mst1."+t.ID+"."+t.Secret+"."+t.CAFingerprint, ".")
}
