// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest bounds the work that a hostile word can cause.
const longest = 256

var separators = strings.NewReplacer("_", "-", " ", "-")

// Nearest returns the choice that is most like word, or "" if none is near.
// Case and the kind of separator do not count. The first of equals wins.
func Nearest(word string, choices []string) string {
	if word == "" || len(word) > longest {
		return ""
	}
	word = fold(word)
	best, least := "", max(1, min(3, (len(word)+1)/3))+1
	for _, choice := range choices {
		if d := distance(word, fold(choice)); d < least {
			best, least = choice, d
		}
	}
	if best != "" || len(word) < 3 {
		return best
	}
	for _, choice := range choices {
		if c := fold(choice); len(c) >= 3 && (strings.HasPrefix(c, word) || strings.HasPrefix(word, c)) {
			return choice
		}
	}
	return ""
}

// Hint is "; did you mean X?" for the nearest choice, or "" if none is near.
func Hint(word string, choices []string) string {
	if near := Nearest(word, choices); near != "" {
		return `; did you mean "` + near + `"?`
	}
	return ""
}

func fold(s string) string { return separators.Replace(strings.ToLower(s)) }

// distance counts one swap of neighbours as one edit, since that is one slip of the hand.
func distance(a, b string) int {
	if len(b) > longest {
		return longest
	}
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && len(a) == len(b) {
		for i := range len(a) - 1 {
			if a[:i]+a[i+1:i+2]+a[i:i+1]+a[i+2:] == b {
				return 1
			}
		}
	}
	return d
}
