// Package secret keeps a run's secret values out of what the run leaves behind.
package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// Mask stands for a secret.
	Mask = "*****FILTERED*****"
	// A shorter value, or line of one, would be found all over a log, and so give itself away.
	leastBytes, leastLineBytes = 4, 12
)

// Set is the forms in which some secrets may appear, longest first.
type Set struct {
	forms    []string
	replacer *strings.Replacer
}

var shellSpecial = regexp.MustCompile(`[^A-Za-z0-9_\-.,:+/@\n]`)

// NewSet knows each value as it is, line by line, and as JSON, Ruby, shells, URLs and base64 write it.
func NewSet(values []string) Set {
	var forms, pairs []string
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) < leastBytes {
			continue
		}
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // it is a string
		escaped := quoted.String()[1 : quoted.Len()-2]
		forms = append(forms, value, escaped, strings.NewReplacer("#{", `\#{`, "#$", `\#$`, "#@", `\#@`).Replace(escaped),
			shellSpecial.ReplaceAllString(value, `\$0`), strings.ReplaceAll(value, "'", `'\''`),
			url.QueryEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), base64.RawStdEncoding.EncodeToString([]byte(value)))
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= leastLineBytes && !strings.HasPrefix(line, "-----") {
				forms = append(forms, line)
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	forms = slices.Compact(forms)
	for _, form := range forms {
		pairs = append(pairs, form, Mask)
	}
	return Set{forms, strings.NewReplacer(pairs...)}
}

// Hide masks the secrets in a text.
func (s Set) Hide(text string) string { return s.replacer.Replace(text) }

// In reports whether a text holds a secret.
func (s Set) In(text string) bool {
	return slices.ContainsFunc(s.forms, func(form string) bool { return strings.Contains(text, form) })
}

// HideJSON masks the secrets in a document's strings. With drop, it leaves out each member that holds one.
// A document that cannot be read is left out whole.
func (s Set) HideJSON(document []byte, drop bool) []byte {
	if len(s.forms) == 0 || document == nil {
		return document
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	clean, _, err := s.copyValue(decoder, drop)
	if err != nil {
		return nil
	}
	return clean
}

// copyValue goes token by token, as the order of keys matters to recipes.
func (s Set) copyValue(decoder *json.Decoder, drop bool) (value []byte, held bool, err error) {
	token, err := decoder.Token()
	opening, nested := token.(json.Delim)
	if text, ok := token.(string); ok {
		token, held = s.Hide(text), s.In(text)
	}
	if err != nil || !nested {
		value, _ = json.Marshal(token) // it came from JSON
		return value, held, err
	}
	var members [][]byte
	for decoder.More() {
		var key []byte
		keyHeld := false
		if opening == '{' {
			if key, keyHeld, err = s.copyValue(decoder, drop); err != nil {
				return nil, false, err
			}
			key = append(key, ':')
		}
		value, valueHeld, err := s.copyValue(decoder, drop)
		if err != nil {
			return nil, false, err
		}
		if !drop || !keyHeld && !valueHeld {
			members = append(members, append(key, value...))
		}
	}
	closing, err := decoder.Token()
	end, _ := closing.(json.Delim)
	return slices.Concat([]byte{byte(opening)}, bytes.Join(members, []byte{','}), []byte{byte(end)}), false, err
}
