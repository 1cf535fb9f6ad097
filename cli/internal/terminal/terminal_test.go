package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestHarmless(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[31mred\x1b[0m\x1b[2J": "red",
		"\x1b]0;title\x07é\tx\r\n":  "é\tx\n",
		"10%\r20%":                  "10%\n20%",
		"a\bb\x1bc\u009b\u202e\xff": `a\u0008b\u001bc\u009b\u202e` + "\ufffd",
	} {
		if got := Harmless(text); got != want {
			t.Errorf("Harmless(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLinesJoinsWhatWritesSplit(t *testing.T) {
	got := ""
	lines := Lines{Emit: func(text string) error { got += Harmless(text); return nil }}
	for _, b := range []byte("\x1b[1mé\nend") {
		_, _ = lines.Write([]byte{b})
	}
	if err := lines.Flush(); err != nil || got != "é\nend" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestATableAlignsWithAndWithoutColour(t *testing.T) {
	const want = "HOST  STATUS  NOTE\né     online  a b\nweb1  -       -\n"
	for _, colour := range []bool{false, true} {
		var out strings.Builder
		p := New(&out)
		p.colour = p.colour || colour
		p.Table([]string{"HOST", "STATUS", "NOTE"}, [][]any{{"é", Status("online"), "a\nb"}, {"web1", "", ""}})
		if got := out.String(); Harmless(got) != want || strings.Contains(got, "\x1b[32monline") != colour {
			t.Errorf("with colour %v: %q", colour, got)
		}
	}
}

func TestJSONIsHarmlessAndLosesNothing(t *testing.T) {
	const text = "\x1b[1m\u009b\x7f\u202e<é>"
	var out strings.Builder
	var back string
	if err := New(&out).JSON(text); err != nil || json.Unmarshal([]byte(out.String()), &back) != nil || back != text {
		t.Fatalf("%q came back as %q, %v", text, back, err)
	}
	if strings.ContainsFunc(out.String(), steers) {
		t.Errorf("%q has a control character", out.String())
	}
}
