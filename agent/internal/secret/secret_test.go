package secret

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var set = NewSet([]string{`hunter "2" <&>`, "abab", "babc", "on", "-----BEGIN KEY-----\nAAAAAAAAAAAAAAAA\nBBBBBBBBBBBBBBBB\n-----END KEY-----\n"})

func TestEveryFormIsHidden(t *testing.T) {
	for text, want := range map[string]string{
		`a hunter "2" <&> b`: "a * b", `"hunter \"2\" <&>"`: `"*"`, `hunter\ \"2\"\ \<\&\>`: "*", "hunter%20%222%22%20%3C%26%3E": "*",
		"aHVudGVyICIyIiA8Jj4=": "*=", "+BBBBBBBBBBBBBBBB\n+-----END KEY-----": "+*\n+-----END KEY-----", "on and on": "on and on",
	} {
		if got := strings.ReplaceAll(set.Hide(text), Mask, "*"); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestAStreamIsMaskedAlikeHoweverItIsSplit(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "b", "c", "ab", "\n", "hunter ", `"2" <&>`}
	for range 2000 {
		var text, got strings.Builder
		w := set.Writer(&got)
		for range 12 {
			piece := pieces[random.IntN(len(pieces))]
			text.WriteString(piece)
			_, _ = w.Write([]byte(piece))
		}
		if _ = w.Close(); got.String() != set.Hide(text.String()) {
			t.Fatalf("%q became %q", text.String(), got.String())
		}
	}
}

func TestANodeLosesOnlyWhatHoldsASecret(t *testing.T) {
	node := []byte(`{"z":{"url":"x://abab@h","port":12345678901234567890},"abab":1,"a":["babc",null,"b"]}`)
	if got, want := string(set.HideJSON(node, true)), `{"z":{"port":12345678901234567890},"a":[null,"b"]}`; got != want {
		t.Errorf("got %s", got)
	}
	if got, want := string(set.HideJSON([]byte(`["x://abab@h"]`), false)), `["x://`+Mask+`@h"]`; got != want {
		t.Errorf("got %s", got)
	}
}
