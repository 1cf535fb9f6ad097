package terminal

import (
	"fmt"
	"strings"
	"unicode"

	"muster/shared/escapes"
)

func steers(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Harmless makes text from a host safe for a terminal. Escape codes are dropped, a
// carriage return starts a new line, and other control characters are spelt out.
func Harmless(text string) string {
	text = escapes.Drop(text)
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return spellOut(text)
}

func spellOut(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if steers(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// oneLine keeps a value from posing as further lines or columns.
func oneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(strings.TrimRight(Harmless(text), "\n"))
}
