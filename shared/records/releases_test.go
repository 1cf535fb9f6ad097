package records

import "testing"

func TestAReleaseKeepsTheIDThatFormat1GaveIt(t *testing.T) {
	want := "v1@" + Digest([]byte(`{"format":1,"record":{"amd64":"abc"}}`))[:16]
	if got := (Release{Version: "v1", SHA256: map[string]string{"amd64": "abc"}}).ID(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
