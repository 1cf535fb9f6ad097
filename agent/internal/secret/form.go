package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"muster/shared/ordered"
)

// A form is a text that gives a secret away. Each of its characters may be spelled in any of the ways that
// escaping schemes have, so one form covers them all, and also the schemes that escape only some characters.
type form struct {
	text string
	// encoded marks base64 and hex, which tools break into lines and groups.
	encoded bool
}

// urlPassword finds the password in a URL.
var urlPassword = regexp.MustCompile(`://[^/:@\s]*:([^/\s]+)@`)

// secretMember matches the names of JSON members that are secret however short.
var secretMember = regexp.MustCompile(`(?i)passw|secret|token`)

// partsOf returns the value, and the pieces that a recipe may take from it: a URL's password, and JSON's long strings.
func partsOf(value string) []string {
	parts := []string{value}
	if document, err := ordered.Parse([]byte(`{"":` + value + `}`)); err == nil && strings.ContainsAny(value[:1], "{[") {
		ordered.Map(document, func(inner any) (any, bool) {
			switch inner := inner.(type) {
			case string:
				if len(inner) >= leastLeafBytes {
					parts = append(parts, strings.TrimSpace(inner))
				}
			case *ordered.Object:
				for name, member := range inner.All() {
					if text, ok := member.(string); ok && secretMember.MatchString(name) {
						parts = append(parts, strings.TrimSpace(text))
					}
				}
			}
			return nil, false
		})
	}
	for _, part := range parts {
		for _, found := range urlPassword.FindAllStringSubmatch(part, -1) {
			decoded, _ := url.PathUnescape(found[1]) // if it is not escaped, it counts as it stands
			parts = append(parts, found[1], decoded)
		}
	}
	slices.Sort(parts)
	return slices.DeleteFunc(slices.Compact(parts), func(part string) bool { return len(part) < leastBytes })
}

// escapings returns the value, and what it is within JSON or a URL. Base64 hides the single characters that spell relies on.
func escapings(value string) []string {
	all := []string{value}
	for _, forHTML := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(forHTML)
		_ = encoder.Encode(value) // any string can be
		all = append(all, quoted.String()[1:quoted.Len()-2])
	}
	// Libraries differ over the space, the star and the tilde.
	query := url.QueryEscape(value)
	starred := strings.ReplaceAll(query, "%2A", "*")
	for _, escaped := range []string{query, starred, strings.ReplaceAll(starred, "~", "%7E")} {
		all = append(all, escaped, strings.ReplaceAll(escaped, "+", "%20"))
	}
	all = append(all, url.PathEscape(value))
	slices.Sort(all)
	return slices.Compact(all)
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
	for _, text := range escapings(value) {
		for before := range 3 {
			inside := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), text...))
			forms = append(forms, form{inside[(8*before+5)/6 : 8*(before+len(text))/6], true})
		}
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

// maxBreak bounds what may stand between two lines of a wrapped text: the line break and the next line's prefix.
const maxBreak = 200

// lineBreaks are as they stand in plain text, in a quoted string, in a URL and in XML.
var lineBreaks = []string{"\n", "\\\n", `\n`, `\r`, "%0A", "%0a", "%0D", "%0d", "%250A", "%250D", "&#10;", "&#13;"}

// lineBreakAt returns the length of the line break that begins the text, or 0.
func lineBreakAt(text string) (length int, cutOff bool) {
	if text != "" && text[0] != '\n' && text[0] != '\\' && text[0] != '%' && text[0] != '&' {
		return 0, false
	}
	for _, spelling := range lineBreaks {
		if strings.HasPrefix(text, spelling) {
			return len(spelling), false
		}
		cutOff = cutOff || strings.HasPrefix(spelling, text)
	}
	return 0, cutOff
}

// breakEnds adds each place at which such a break, or the spaces or colons between groups, may end. In an encoded
// form, a line may have any prefix that ends in a space or a mark, such as a log's time or a comment's sign.
func breakEnds(ends []int, text string, from int, encoded bool) (_ []int, cutOff bool) {
	newLine, wordy := false, false
	for at := from; at < from+maxBreak; {
		if at < len(text) && isAlphanumeric(text[at]) {
			if !newLine || !encoded {
				break
			}
			at, wordy = at+1, true
			continue
		}
		switch length, open := lineBreakAt(text[at:]); {
		case open:
			return ends, true
		case length > 0 && wordy:
			return ends, false
		case length > 0:
			at, newLine = at+length, true
		case strings.IndexByte(" \t\r", text[at]) >= 0, encoded && (newLine || text[at] == ':'), newLine && strings.IndexByte("+-<>|", text[at]) >= 0:
			at++
		default:
			return ends, false
		}
		ends = append(ends, at)
	}
	return ends, false
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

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
					places, open = breakEnds(places, text, at, true)
				} else {
					next, open = breakEnds(next, text, at, false)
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
