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
		"a\bb\x1bc\u009b\u202e\xff": `a\u0008b\u202e` + "\ufffd",
		// What never ends hides nothing, and nor does text that was decoded twice.
		"a\x1b]0;b\nc\x1bPd":    "a0;b\ncd",
		"â\u0080\u009d b\x1b[m": `â\u0080 b`,
		"a\x1b[31":              "a",
		"a\x1b[3\nb\x1b":        "a\nb",
		// These characters hold the bytes of 8-bit codes.
		"”Û😀œ": "”Û😀œ",
	} {
		if got := Harmless(text); got != want {
			t.Errorf("Harmless(%q) = %q, want %q", text, got, want)
		}
	}
}

var codes = []string{
	"\x1b[38;2;1;2;3m", "\x1b[?1049h", "\x1b[2 q", "\x1b[200~",
	"\x1b]0;é\a", "\x1b]8;;http://localhost/\x1b\\", "\x1b]52;c;eA==\u009c",
	"\x1bP$qm\x1b\\", "\x1b_Gf=1;x\x1b\\", "\x1b^pm\x1b\\", "\x1bXsos\x1b\\", "\x1bPtmux;\x1b\x1b]0;x\a\x1b\\",
	"\u009b31m", "\u009d0;x\a", "\u0090dcs\u009c", "\u009fapc\u009c", "\u009epm\x1b\\", "\u0098sos\u009c",
	"\x9b31m", "\x9d0;x\a", "\x90dcs\x9c", "\x9fapc\x9c", "\x9epm\x9c", "\x98sos\x9c",
	"\x1bc", "\x1b7", "\x1bM", "\x1b=", "\x1b(0", "\x1b#8", "\x1b%G",
}

func TestEachKindOfCodeIsDroppedWhole(t *testing.T) {
	for _, code := range codes {
		if got := Harmless("a" + code + "b"); got != "ab" {
			t.Errorf("%q leaves %q", code, got)
		}
	}
}

func TestACodeIsDroppedWhereverALongLineIsSplit(t *testing.T) {
	long := strings.Repeat("a", longestLine)
	for _, code := range codes {
		end := code + "😀b"
		for at := range len(end) {
			var raw, got string
			lines := Lines{Emit: func(text string) error { raw += text; got += Harmless(text); return nil }}
			_, _ = lines.Write([]byte(long + end[:at]))
			_, _ = lines.Write([]byte(end[at:]))
			if err := lines.Flush(); err != nil || got != long+"😀b" || raw != long+end {
				t.Errorf("%q, split at %d, leaves %q, %v", end, at, strings.TrimLeft(got, "a"), err)
			}
		}
	}
}

func TestLinesHoldsLittleOfALineThatNeverEnds(t *testing.T) {
	lines := Lines{Emit: func(string) error { return nil }}
	_, _ = lines.Write([]byte("\x1b]0;"))
	for range 20 {
		_, _ = lines.Write([]byte(strings.Repeat("a", longestCode/4)))
		if len(lines.pending) > longestCode {
			t.Fatalf("%d bytes are held", len(lines.pending))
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
