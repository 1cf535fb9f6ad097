// Package pattern compiles a regular expression when it is first used. Counted repeats are slow to
// compile, and a Lambda would pay for all of them at each cold start.
package pattern

import (
	"regexp"
	"sync"
	"unicode/utf8"
)

// Pattern is safe for concurrent use.
type Pattern struct {
	compiled func() *regexp.Regexp
	most     int
}

// New takes an expression that must be valid.
func New(expression string) Pattern {
	return Pattern{compiled: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })}
}

// UpTo also limits the number of characters. Counting a Unicode class in the expression would cost megabytes.
func (p Pattern) UpTo(most int) Pattern { return Pattern{p.compiled, most} }

func (p Pattern) fits(text string) bool { return p.most == 0 || utf8.RuneCountInString(text) <= p.most }

// MatchString is regexp's.
func (p Pattern) MatchString(text string) bool { return p.fits(text) && p.compiled().MatchString(text) }

// FindStringSubmatch is regexp's.
func (p Pattern) FindStringSubmatch(text string) []string {
	if !p.fits(text) {
		return nil
	}
	return p.compiled().FindStringSubmatch(text)
}

// ReplaceAllString is regexp's.
func (p Pattern) ReplaceAllString(text, replacement string) string {
	return p.compiled().ReplaceAllString(text, replacement)
}
