// Package escapes finds terminal escape codes in text from hosts.
package escapes

import (
	"strings"
	"unicode/utf8"
)

// The grammar is ECMA-48's. Each code from 0x80 to 0x9f stands for ESC and the byte 0x40 below it.
const (
	escape           = 0x1b
	stringTerminator = 0x9c
	sequenceOpener   = '['
	stringOpeners    = "]P_^X" // OSC, DCS, APC, PM and SOS
)

// character decodes the first character. A byte that is not UTF-8 stands for itself, as on an 8-bit terminal.
func character(text string) (r rune, size int) {
	if r, size = utf8.DecodeRuneInString(text); size == 1 {
		return rune(text[0]), 1
	}
	return r, size
}

// nextCode finds the first escape code; start is len(text) if there is none. If the text
// ends before the code does, open is true.
func nextCode(text string) (start, end int, open bool) {
	for start < len(text) {
		if b := text[start]; b != escape && b < utf8.RuneSelf {
			start++
			continue
		}
		r, size := character(text[start:])
		body, opener := start+size, rune(0)
		switch {
		case r == escape && body < len(text):
			body, opener = body+1, rune(text[body])
		case r >= 0x80 && r <= 0x9f:
			opener = r - 0x40
		}
		switch {
		case opener == sequenceOpener:
			end, open = final(text, skip(text, body, ' ', '?'))
		case strings.ContainsRune(stringOpeners, opener):
			end, open = stringEnd(text, body, r == escape)
		case r == escape:
			end, open = final(text, skip(text, start+1, ' ', '/'))
		default:
			start += size
			continue
		}
		return start, end, open
	}
	return start, start, false
}

func skip(text string, at int, low, high byte) int {
	for at < len(text) && text[at] >= low && text[at] <= high {
		at++
	}
	return at
}

func final(text string, at int) (end int, open bool) {
	if at < len(text) && text[at] >= '0' && text[at] <= '~' {
		return at + 1, false
	}
	return at, at == len(text)
}

// stringEnd finds the end of a title, a link or the like. One that does not end on its line is
// only its opener, or else a stray byte could hide the rest of a log. The 8-bit openers also
// turn up in text that was decoded twice, so only a terminator proves one of those.
func stringEnd(text string, body int, sevenBit bool) (end int, open bool) {
	for at := body; at < len(text); {
		r, size := character(text[at:])
		switch {
		case r == '\a' || r == stringTerminator:
			return at + size, false
		case strings.HasPrefix(text[at:], "\x1b\\"):
			return at + 2, false
		case r == escape && at+1 == len(text):
			return body, true
		case r == escape && sevenBit:
			return at, false
		case r == escape || r == '\n' || !sevenBit && r >= 0x80 && r <= 0x9f:
			return body, false
		}
		at += size
	}
	return body, true
}

// Drop removes every escape code whole.
func Drop(text string) string {
	var out strings.Builder
	for text != "" {
		start, end, _ := nextCode(text)
		out.WriteString(text[:start])
		text = text[end:]
	}
	return out.String()
}

// Finished is the length of the text without a last character or escape code that lacks its end.
func Finished(text string) int {
	for back := 1; back < utf8.UTFMax && back <= len(text); back++ {
		if at := len(text) - back; utf8.RuneStart(text[at]) && !utf8.FullRuneInString(text[at:]) {
			text = text[:at]
			break
		}
	}
	// Codes that touch stay together, since the start of one may be what ends the one before.
	for at, first := 0, 0; at < len(text); {
		start, end, open := nextCode(text[at:])
		if start > 0 {
			first = at + start
		}
		if open {
			return first
		}
		at += end
	}
	return len(text)
}
