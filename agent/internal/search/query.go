// Package search answers recipes' searches from an index.
package search

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	maxQueryBytes = 64 << 10
	maxQueryDepth = 100
)

// ErrQuery is in the error for a query that cannot be read.
var ErrQuery = errors.New("cannot search")

// syntax is compiled at the first search, which most runs never make.
var syntax = sync.OnceValue(func() (s struct{ token, term, span, fuzzy *regexp.Regexp }) {
	const bound = `("[^"]*"|[^\s"\[\]{}]+)`
	s.token = regexp.MustCompile(`(?s)&&|\|\||[()!]|(?:"(?:\\.|[^"\\])*"|\\.|:[\[{][^\[\]{}]*[\]}]|[^\s()"\\])+|\S`)
	s.term = regexp.MustCompile(`(?s)^((?:\\.|[^:\\])+):(.+)$`)
	s.span = regexp.MustCompile(`^([\[{])\s*` + bound + `\s+TO\s+` + bound + `\s*([\]}])$`)
	s.fuzzy = regexp.MustCompile(`[^\\]~[\d.]*$`)
	return s
})

// Query has field:value terms with * and ? or ranges, AND, OR, NOT and parentheses. Terms side by side are
// alternatives, as in Solr, except that "a NOT b" means a and not b. It returns those of some documents that match.
type Query func(x *Index, among set) set

type parser struct {
	tokens []string
	depth  int
	// field is that of the terms in a group such as role:(web OR db).
	field string
	fault string
}

// Parse reads a query.
func Parse(text string) (query Query, err error) {
	p := &parser{}
	switch {
	case len(text) > maxQueryBytes:
		p.refuse("it is over the limit of %d KiB; search more widely, and filter in Ruby", maxQueryBytes>>10)
	case !utf8.ValidString(text):
		p.refuse("it is not UTF-8 text")
	default:
		for _, token := range syntax().token.FindAllString(text, -1) {
			if len(token) > 1 && token[0] == '-' {
				p.tokens, token = append(p.tokens, "-"), token[1:]
			}
			p.tokens = append(p.tokens, token)
		}
		if query = p.anyOf(); len(p.tokens) > 0 {
			p.refuse("%.80s is out of place", p.tokens[0])
		}
	}
	if p.fault != "" {
		return nil, fmt.Errorf("%w for %.200q: %s", ErrQuery, text, p.fault)
	}
	return query, nil
}

// refuse keeps the first fault, and drops the rest of the query.
func (p *parser) refuse(format string, args ...any) {
	if p.tokens = nil; p.fault == "" {
		p.fault = fmt.Sprintf(format, args...)
	}
}

func (p *parser) at(words ...string) bool {
	return len(p.tokens) > 0 && slices.Contains(words, p.tokens[0])
}

func (p *parser) take(words ...string) bool {
	found := p.at(words...)
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) anyOf() Query {
	parts := []Query{p.allOf()}
	for len(p.tokens) > 0 && !p.at(")") {
		p.take("OR", "||")
		parts = append(parts, p.allOf())
	}
	return func(x *Index, among set) set {
		rest := among
		for _, part := range parts {
			rest = rest.without(part(x, rest))
		}
		return among.without(rest)
	}
}

func (p *parser) allOf() Query {
	parts := []Query{p.operand()}
	for p.take("AND", "&&") || p.at("NOT", "!", "-") {
		parts = append(parts, p.operand())
	}
	return func(x *Index, among set) set {
		for _, part := range parts {
			among = part(x, among)
		}
		return among
	}
}

func (p *parser) operand() Query {
	switch {
	case p.take("NOT", "!", "-"):
		inner := p.nested(p.operand)
		return func(x *Index, among set) set { return among.without(inner(x, among)) }
	case p.take("("):
		return p.group(p.field)
	case len(p.tokens) == 0:
		p.refuse("it ends too soon")
		return nil
	}
	token := p.tokens[0]
	if p.tokens = p.tokens[1:]; strings.HasSuffix(token, ":") && p.take("(") {
		return p.group(token)
	}
	return p.term(token)
}

func (p *parser) group(field string) Query {
	outer := p.field
	p.field = field
	inner := p.nested(p.anyOf)
	if p.field = outer; !p.take(")") {
		p.refuse("a parenthesis is not closed")
	}
	return inner
}

func (p *parser) nested(read func() Query) Query {
	if p.depth++; p.depth > maxQueryDepth {
		p.refuse("it is nested over the limit of %d deep; flatten it", maxQueryDepth)
	}
	defer func() { p.depth-- }()
	return read()
}

func (p *parser) term(token string) Query {
	if !syntax().term.MatchString(token) {
		token = p.field + token
	}
	if token == "*" || token == "*:*" {
		return func(_ *Index, among set) set { return among }
	}
	parts := syntax().term.FindStringSubmatch(token)
	switch {
	case parts == nil:
		p.refuse("%.80s is not of the form field:value", token)
		return nil
	case syntax().fuzzy.MatchString(parts[2]):
		p.refuse("fuzzy matches are not supported: use * and ?")
	}
	field, value := wildcards(parts[1]), wildcards(parts[2])
	if strings.ContainsAny(parts[2][:1], "[{") {
		value = p.span(parts[2])
	}
	return func(x *Index, among set) set { return x.find(field, value, among) }
}

// matcher is either one exact text, or a test.
type matcher struct {
	exact string
	test  func(string) bool
}

// span compares values as text, as Chef's index did. Square brackets include their bound, and * is none.
func (p *parser) span(text string) matcher {
	parts := syntax().span.FindStringSubmatch(text)
	if parts == nil {
		p.refuse("%.80s is not a range such as [a TO b]", text)
		return matcher{}
	}
	low, high := unescaped(strings.ReplaceAll(parts[2], `"`, "")), unescaped(strings.ReplaceAll(parts[3], `"`, ""))
	return matcher{test: func(value string) bool {
		return (parts[2] == "*" || value > low || value == low && parts[1] == "[") && (parts[3] == "*" || value < high || value == high && parts[4] == "]")
	}}
}

// characters calls visit with each character, and says whether a backslash stood before it.
func characters(text string, visit func(c rune, escaped bool)) {
	escaped := false
	for at, c := range text {
		if c == '\\' && !escaped && at+1 < len(text) {
			escaped = true
			continue
		}
		visit(c, escaped)
		escaped = false
	}
}

func unescaped(text string) string {
	var plain strings.Builder
	characters(text, func(c rune, _ bool) { plain.WriteRune(c) })
	return plain.String()
}

func wildcards(text string) matcher {
	if len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		return matcher{exact: unescaped(text[1 : len(text)-1])}
	}
	var expression strings.Builder
	wild := false
	characters(text, func(c rune, escaped bool) {
		if part := map[rune]string{'*': ".*", '?': "."}[c]; part != "" && !escaped {
			wild = true
			expression.WriteString(part)
		} else {
			expression.WriteString(regexp.QuoteMeta(string(c)))
		}
	})
	if !wild {
		return matcher{exact: unescaped(text)}
	}
	return matcher{test: regexp.MustCompile(`(?s)\A` + expression.String() + `\z`).MatchString}
}
