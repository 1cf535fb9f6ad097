// Package secret keeps a run's secret values out of what the run leaves behind.
package secret

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/shared/ordered"
)

const (
	// Mask stands for a secret.
	Mask = "*****FILTERED*****"
	// A shorter value, or line of one, would be found all over a log, and so give itself away.
	leastBytes, leastLineBytes = 4, 12
	// A shorter string in a JSON secret is more likely a type, a region or a user's name.
	leastLeafBytes = 16
)

// Set is the forms in which some secrets may appear. Its zero value has none.
type Set struct{ *index }

type index struct {
	values []string
	// starting has the forms that may begin with each byte.
	starting [256][]known
	// ascii has the spellings of each character in a plain form, and in an encoded one.
	ascii  [2][utf8.RuneSelf][]string
	others map[rune][]string
}

// known is a form, and the value that it gives away.
type known struct {
	form
	value string
}

// NewSet knows each value whole and line by line, however it is escaped, and in base64 and hex, however those are wrapped.
func NewSet(values []string) Set {
	var forms []known
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= leastBytes {
			for _, part := range partsOf(value) {
				for _, f := range formsOf(part) {
					forms = append(forms, known{f, value})
				}
			}
		}
	}
	if len(forms) == 0 {
		return Set{}
	}
	s := Set{&index{values: values, others: map[rune][]string{}}}
	for c := range rune(utf8.RuneSelf) {
		s.ascii[0][c] = spell(c)
		if s.ascii[1][c] = s.ascii[0][c]; urlSafe[c] != "" {
			s.ascii[1][c] = append(spell(c), urlSafe[c])
		}
	}
	slices.SortFunc(forms, func(a, b known) int { return cmp.Or(cmp.Compare(a.text, b.text), cmp.Compare(a.value, b.value)) })
	for _, f := range slices.CompactFunc(forms, func(a, b known) bool { return a.form == b.form }) {
		for _, c := range f.text {
			if c >= utf8.RuneSelf && s.others[c] == nil {
				s.others[c] = spell(c)
			}
		}
		first, _ := utf8.DecodeRuneInString(f.text)
		for _, spelling := range s.spellings(first, f.encoded) {
			if list := s.starting[spelling[0]]; len(list) == 0 || list[len(list)-1] != f {
				s.starting[spelling[0]] = append(list, f)
			}
		}
	}
	return s
}

// With returns a set that knows these values too.
func (s Set) With(values []string) Set {
	if values = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return slices.Contains(s.Values(), v) }); len(values) == 0 {
		return s
	}
	return NewSet(slices.Concat(s.Values(), values))
}

// Values are those that the set was made from.
func (s Set) Values() []string {
	if s.index == nil {
		return nil
	}
	return s.values
}

func (s Set) spellings(c rune, encoded bool) []string {
	switch {
	case c >= utf8.RuneSelf:
		return s.others[c]
	case encoded:
		return s.ascii[1][c]
	}
	return s.ascii[0][c]
}

// find returns the first secret in a text, at its longest; from and to are equal if there is none. If more text
// is to come, it stops where that could make a difference.
func (s Set) find(text string, moreToCome bool) (from, to int, value string) {
	for at := 0; s.index != nil && at < len(text); at++ {
		longest := 0
		for _, f := range s.starting[text[at]] {
			length, cutOff := s.match(f.form, text[at:])
			if cutOff && moreToCome {
				return at, at, ""
			}
			if length > longest {
				longest, value = length, f.value
			}
		}
		if longest > 0 {
			return at, at + longest, value
		}
	}
	return len(text), len(text), ""
}

// valuesIn lists the secrets that a text holds, with repeats.
func (s Set) valuesIn(text string) (values []string) {
	for {
		from, to, value := s.find(text, false)
		if from == to {
			return values
		}
		values, text = append(values, value), text[to:]
	}
}

// hide also returns the end of the text that it could not judge yet.
func (s Set) hide(text string, moreToCome bool) (hidden, rest string) {
	var out strings.Builder
	for {
		from, to, _ := s.find(text, moreToCome)
		out.WriteString(text[:from])
		if text = text[to:]; from == to {
			return out.String(), text
		}
		out.WriteString(Mask)
	}
}

// Hide masks the secrets in a text.
func (s Set) Hide(text string) string {
	hidden, _ := s.hide(text, false)
	return hidden
}

// In reports whether a text holds a secret.
func (s Set) In(text string) bool {
	from, to, _ := s.find(text, false)
	return from < to
}

// HideJSON masks the secrets in the values of an object. One that cannot be read is left out whole.
func (s Set) HideJSON(document []byte) []byte {
	if s.index == nil {
		return document
	}
	object, err := ordered.Parse(document)
	if err != nil {
		return nil
	}
	hidden, _ := json.Marshal(ordered.Map(object, func(value any) (any, bool) { // it came from JSON
		text, isText := value.(string)
		return s.Hide(text), isText
	}))
	return hidden
}
