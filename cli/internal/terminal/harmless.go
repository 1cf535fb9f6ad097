package terminal

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
)

// escapeCode matches colours, cursor moves and window titles.
var escapeCode = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-B])`)

func steers(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Harmless makes text from a host safe for a terminal. Escape codes are dropped, a
// carriage return starts a new line, and other control characters are spelt out.
func Harmless(text string) string {
	text = escapeCode.ReplaceAllString(text, "")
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

// longestLine is where a line without an end is passed on all the same.
const longestLine = 64 << 10

// Lines passes a stream on in whole lines, so that a character or an escape code
// that straddles two writes is seen in one piece.
type Lines struct {
	Emit    func(text string) error
	pending []byte
}

var _ io.Writer = (*Lines)(nil)

func (l *Lines) Write(p []byte) (int, error) {
	l.pending = append(l.pending, p...)
	end := bytes.LastIndexByte(l.pending, '\n') + 1
	if len(l.pending)-end > longestLine {
		end = len(l.pending)
	}
	if end == 0 {
		return len(p), nil
	}
	text := string(l.pending[:end])
	l.pending = append(l.pending[:0], l.pending[end:]...)
	return len(p), l.Emit(text)
}

// Flush passes on a last line that has no end.
func (l *Lines) Flush() error {
	if len(l.pending) == 0 {
		return nil
	}
	text := string(l.pending)
	l.pending = nil
	return l.Emit(text)
}
