package protocol

import (
	"crypto/ed25519"
	"strings"
	"testing"
)

func FuzzJoinToken(f *testing.F) {
	good := JoinToken{ID: strings.Repeat("a", 16), Secret: strings.Repeat("0", 48)}.Text()
	for _, seed := range []string{good, " " + good + "\r\n", good + "." + strings.Repeat("f", 64), good + ".", good[:30], good + "\nx", strings.ToUpper(good), ""} {
		f.Add(seed)
	}
	_, refusal := ParseJoinToken("")
	f.Fuzz(func(t *testing.T, text string) {
		token, err := ParseJoinToken(text)
		if err != nil {
			if err.Error() != refusal.Error() || token != (JoinToken{}) {
				t.Errorf("the refusal gives something away: %v, %+v", err, token)
			}
			return
		}
		if token.Text() != strings.TrimSpace(text) || len(token.ID) != 16 || len(token.Secret) != 48 || token.CAFingerprint != "" && !IsSHA256(token.CAFingerprint) {
			t.Errorf("got %+v", token)
		}
	})
}

// Whatever is done to a header, it vouches for nothing but what was signed.
func FuzzSignature(f *testing.F) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signed := Signature{InstanceID: "i-1", Stamp: 17, Machine: "m", Session: "s"}
	good := signed.Sign(key, "POST", PathStart, []byte("{}"))
	for _, header := range []string{good, good + ":", good[:20], strings.Replace(good, "17", "+017", 1), strings.Replace(good, ":m:", ":n:", 1), "v1::0:m:s:", ""} {
		f.Add(header, PathStart, "{}")
	}
	f.Add(good, PathFinish, "{}")
	f.Add(good, PathStart, "{ }")
	f.Fuzz(func(t *testing.T, header, path, body string) {
		public := key.Public().(ed25519.PublicKey)
		s, err := ParseSignature(header)
		verified, same := err == nil && s.Verify(public, "POST", path, []byte(body)), path == PathStart && body == "{}"
		if verified && (!same || s.fields() != signed.fields()) || !verified && same && header == good {
			t.Errorf("verified is %t for %+v", verified, s)
		}
		if err != nil {
			return
		}
		again, err := ParseSignature(s.Sign(key, "POST", path, []byte(body)))
		if err != nil || again.fields() != s.fields() || !again.Verify(public, "POST", path, []byte(body)) || len(s.fields()) > 256 {
			t.Errorf("%+v comes back as %+v, %v", s, again, err)
		}
	})
}
