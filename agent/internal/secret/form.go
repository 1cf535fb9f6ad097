package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A form is a text that gives a secret away. Each of its characters may be spelled in any of the ways that
// escaping schemes have, so one form covers them all, and also the schemes that escape only some characters.
type form struct {
	text string
	// encoded marks base64 and hex, which tools break into lines and groups.
	encoded bool
}

// formsOf returns the value itself, its lines, and its base64 and hex.
func formsOf(value string) []form {
	inHex := hex.EncodeToString([]byte(value))
	forms := []form{{value, false}, {inHex, true}, {strings.ToUpper(inHex), true}}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= leastLineBytes && !strings.HasPrefix(line, "-----") {
			forms = append(forms, form{line, false})
		}
	}
	alone := base64.RawStdEncoding.EncodeToString([]byte(value))
	forms = append(forms, form{alone, true})
	// Inside a longer text, such as user:password, the value may begin at any of three places in a group of base64.
	for before := range 3 {
		inside := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), value...))
		forms = append(forms, form{inside[(8*before+5)/6 : 8*(before+len(value))/6], true})
	}
	// A diff or an error may show a single line of wrapped base64. Ruby, OpenSSL and coreutils wrap at these widths.
	for _, width := range []int{60, 64, 76} {
		for line := range slices.Chunk([]byte(alone), width) {
			if len(line) >= 2*leastLineBytes {
				forms = append(forms, form{string(line), true})
			}
		}
	}
	return forms
}

// spell lists how URLs, JSON, Ruby, shells, YAML, SQL, regular expressions and XML write a character.
func spell(c rune) []string {
	plain := string(c)
	if c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
		return []string{plain}
	}
	perByte := func(format string) (text string) {
		for _, b := range []byte(plain) {
			text += fmt.Sprintf(format, b)
		}
		return text
	}
	perUnit := func(format string) (text string) {
		for _, unit := range utf16.Encode([]rune{c}) {
			text += fmt.Sprintf(format, unit)
		}
		return text
	}
	quoted := strconv.QuoteToASCII(plain)
	all := []string{
		plain, `\` + plain, `\\` + plain, `\\\` + plain, quoted[1 : len(quoted)-1], `\` + quoted[1:len(quoted)-1],
		perByte("%%%02X"), perByte("%%%02x"), perByte("%%25%02X"), perByte(`\x%02X`), perByte(`\x%02x`), perByte(`\%03o`),
		perUnit(`\u%04X`), perUnit(`\u%04x`), fmt.Sprintf(`\u{%X}`, c),
		html.EscapeString(plain), fmt.Sprintf("&#%d;", c), fmt.Sprintf("&#x%X;", c), fmt.Sprintf("&#x%x;", c),
	}
	all = append(all, map[rune][]string{
		'\'': {"''", `'\''`, `'"'"'`, "&apos;"}, '"': {`""`, "&quot;"}, ' ': {"+"}, '\n': {"\r\n", `\r\n`, "'\n'"}, '$': {"$$"}, '%': {"%%"},
	}[c]...)
	slices.Sort(all)
	return slices.Compact(all)
}

// urlSafe has the characters that the other alphabet of base64 writes differently.
var urlSafe = map[rune]string{'+': "-", '/': "_"}

// maxBreak bounds what may stand between two lines of a wrapped text: the line break, indentation and a diff's mark.
const maxBreak = 200

// breakEnds adds each place at which such a break, or spaces between groups, may end.
func breakEnds(ends []int, text string, from int) (_ []int, cutOff bool) {
	newLine := false
	for at := from; at < from+maxBreak; ends = append(ends, at) {
		switch rest := text[at:]; {
		case rest == "", rest == `\`:
			return ends, true
		case strings.HasPrefix(rest, `\n`), strings.HasPrefix(rest, `\r`), strings.HasPrefix(rest, "\\\n"):
			at, newLine = at+2, true
		case rest[0] == '\n':
			at, newLine = at+1, true
		case strings.IndexByte(" \t\r", rest[0]) >= 0, newLine && strings.IndexByte("+-<>|", rest[0]) >= 0:
			at++
		default:
			return ends, false
		}
	}
	return ends, false
}

// match returns the length of the longest spelling of the form that begins the text, or 0.
// cutOff says that more text could change the answer.
func (s Set) match(f form, text string) (length int, cutOff bool) {
	var space [2][8]int
	places, next := append(space[0][:0], 0), space[1][:0]
	for n, c := range f.text {
		for _, at := range places {
			// YAML folds a long value at its spaces.
			if n > 0 && (f.encoded || c == ' ') {
				var open bool
				if f.encoded {
					places, open = breakEnds(places, text, at)
				} else {
					next, open = breakEnds(next, text, at)
				}
				cutOff = cutOff || open
			}
		}
		for _, at := range places {
			for _, spelling := range s.spellings(c, f.encoded) {
				if strings.HasPrefix(text[at:], spelling) {
					next = append(next, at+len(spelling))
				} else if strings.HasPrefix(spelling, text[at:]) {
					cutOff = true
				}
			}
		}
		if len(next) == 0 {
			return 0, cutOff
		}
		slices.Sort(next)
		places, next = slices.Compact(next), places[:0]
	}
	return places[len(places)-1], cutOff
}
