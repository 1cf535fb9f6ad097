package escapes

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzEscapes(f *testing.F) {
	for _, seed := range []string{
		"plain é", "a\x1b[31mb\x1b[0m", "\x1b]0;title\ab", "\x1b]8;;u\x1b\\b", "\x1b]never\nends", "\x9b2J", "\u009d0;t\u009c",
		"\x1b\x1b[m[m", "\x1b(B", "\x1b]a\x1b[m", "é\x1b", "\xc2\x1b[m\x9b",
	} {
		f.Add(seed, uint(len(seed)/2))
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		dropped := Drop(text)
		if strings.Contains(dropped, "\x1b") || strings.Count(dropped, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q keeps an escape, or loses a line", dropped)
		}
		if utf8.ValidString(text) && (!utf8.ValidString(dropped) || Drop(dropped) != dropped) {
			t.Errorf("%q has half a character, or a new code", dropped)
		}
		if !strings.ContainsFunc(text, func(r rune) bool { return r == escape || r >= 0x80 && r <= 0x9f || r == utf8.RuneError }) && dropped != text {
			t.Errorf("plain text became %q", dropped)
		}
		// A log that arrives in two parts reads as it does whole.
		at := Finished(text[:cut%uint(len(text)+1)])
		if parts := Drop(text[:at]) + Drop(text[at:]); parts != dropped {
			t.Errorf("cut at %d it is %q, and whole %q", at, parts, dropped)
		}
	})
}
