package protocol

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// SignatureHeader carries a request's [Signature].
const SignatureHeader = "Muster-Signature"

// MaxClockSkew is how far a stamp may be from the server's clock.
const MaxClockSkew = 5 * time.Minute

// Signature says who makes a request, and binds that to its method, path and body.
type Signature struct {
	InstanceID string
	// Stamp is the time in Unix microseconds. The server takes each stamp of an
	// instance once, and only while it is among the newest, so an agent's stamps must rise.
	Stamp int64
	// Machine is a digest of what tells this machine from a clone of its disk.
	Machine string
	// Session is random, and new each time that the agent starts. Two sessions that
	// take turns reveal a clone that Machine did not.
	Session string

	proof []byte
}

var signatureField = regexp.MustCompile(`^[A-Za-z0-9-]{0,64}$`)

// Sign returns the value of SignatureHeader for a request. The path is the route
// alone, without any prefix that the endpoint has.
func (s Signature) Sign(key ed25519.PrivateKey, method, path string, body []byte) string {
	proof := ed25519.Sign(key, s.message(method, path, body))
	return s.fields() + ":" + base64.RawURLEncoding.EncodeToString(proof)
}

// Verify reports whether a parsed signature was made for this request by the key's owner.
func (s Signature) Verify(key ed25519.PublicKey, method, path string, body []byte) bool {
	return len(key) == ed25519.PublicKeySize && ed25519.Verify(key, s.message(method, path, body), s.proof)
}

// ParseSignature reads the value of SignatureHeader. It verifies nothing.
func ParseSignature(header string) (Signature, error) {
	malformed := errors.New("the " + SignatureHeader + " header is missing or malformed")
	part := strings.SplitN(header, ":", 7)
	if len(part) != 6 || part[0] != "v1" {
		return Signature{}, malformed
	}
	s := Signature{InstanceID: part[1], Machine: part[3], Session: part[4]}
	var stampErr, proofErr error
	s.Stamp, stampErr = strconv.ParseInt(part[2], 10, 64)
	s.proof, proofErr = base64.RawURLEncoding.DecodeString(part[5])
	if stampErr != nil || proofErr != nil || s.Machine == "" || s.Session == "" {
		return Signature{}, malformed
	}
	for _, field := range []string{s.InstanceID, s.Machine, s.Session} {
		if !signatureField.MatchString(field) {
			return Signature{}, malformed
		}
	}
	return s, nil
}

func (s Signature) fields() string {
	return fmt.Sprintf("v1:%s:%d:%s:%s", s.InstanceID, s.Stamp, s.Machine, s.Session)
}

func (s Signature) message(method, path string, body []byte) []byte {
	return fmt.Appendf(nil, "muster-agent\n%s\n%s\n%x\n%s", method, path, sha256.Sum256(body), s.fields())
}
