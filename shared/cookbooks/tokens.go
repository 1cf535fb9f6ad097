package cookbooks

import (
	"regexp"
	"strings"
)

type tokenKind int

const (
	tokenMark    tokenKind = iota // punctuation, the end of a line, or anything computed
	tokenWord                     // an identifier or keyword
	tokenLiteral                  // a string or symbol whose value is its text
)

type token struct {
	kind tokenKind
	text string
	line int
	// interpolated is the source of a string that is computed.
	interpolated string
}

func (t token) is(text string) bool { return t.kind != tokenLiteral && t.text == text }

var (
	rubyWord    = regexp.MustCompile(`^:?[A-Za-z_][A-Za-z0-9_]*[?!]?`)
	rubyHeredoc = regexp.MustCompile(`^<<[-~]?['"]?([A-Za-z_][A-Za-z0-9_]*)['"]?`)
	rubyPercent = regexp.MustCompile(`^%([wWiIqQr][^\w\s]|[(\[{])`)
	rubyOnlyVar = regexp.MustCompile(`^#\{(\w+)\}$`)
)

// lexer splits just enough Ruby to tell metadata's calls from its comments and strings.
type lexer struct {
	rest     string
	line     int
	heredocs []string
	tokens   []token
}

func tokenize(source string) []token {
	l := &lexer{rest: source, line: 1}
	l.skipBlocks()
	for l.rest != "" {
		l.next()
	}
	return l.tokens
}

func (l *lexer) take(n int) string {
	taken := l.rest[:min(n, len(l.rest))]
	l.rest = l.rest[len(taken):]
	l.line += strings.Count(taken, "\n")
	return taken
}

func (l *lexer) peekLine() string {
	line, _, _ := strings.Cut(l.rest, "\n")
	return line
}

func (l *lexer) takeLine() string { return l.take(len(l.peekLine()) + 1) }

func (l *lexer) emit(kind tokenKind, text string) {
	l.tokens = append(l.tokens, token{kind: kind, text: text, line: l.line})
}

func (l *lexer) next() {
	switch c := l.rest[0]; {
	case c == '\n':
		if n := len(l.tokens); n == 0 || !l.tokens[n-1].is(",") && !l.tokens[n-1].is("(") {
			l.emit(tokenMark, ";")
		}
		l.take(1)
		l.skipBlocks()
	case c == ' ' || c == '\t' || c == '\r':
		l.take(1)
	case c == '\\':
		l.take(2)
	case c == '#':
		l.take(len(l.peekLine()))
	case c == '"' || c == '\'':
		l.literal(l.quoted(), c == '"')
	case strings.HasPrefix(l.rest, "::") || strings.HasPrefix(l.rest, "=>"):
		l.emit(tokenMark, l.take(2))
	case c == '%' && rubyPercent.MatchString(l.rest):
		l.percent()
	case c == '<' && rubyHeredoc.MatchString(l.rest):
		m := rubyHeredoc.FindStringSubmatch(l.rest)
		l.heredocs = append(l.heredocs, m[1])
		l.emit(tokenMark, l.take(len(m[0])))
	case c == '/' && len(l.tokens) > 0 && l.tokens[len(l.tokens)-1].kind == tokenMark && !l.tokens[len(l.tokens)-1].is(")"):
		l.quoted()
		l.emit(tokenMark, "/")
	default:
		switch word := rubyWord.FindString(l.rest); {
		case word == "":
			l.emit(tokenMark, l.take(1))
		case c == ':':
			l.emit(tokenLiteral, l.take(len(word))[1:])
		default:
			l.emit(tokenWord, l.take(len(word)))
		}
	}
}

// skipBlocks passes over the text that can begin only at the start of a line.
func (l *lexer) skipBlocks() {
	for _, end := range l.heredocs {
		for l.rest != "" && strings.TrimSpace(l.takeLine()) != end {
			continue
		}
	}
	l.heredocs = nil
	for strings.HasPrefix(l.rest, "=begin") {
		for l.rest != "" && !strings.HasPrefix(l.takeLine(), "=end") {
			continue
		}
	}
	if l.peekLine() == "__END__" {
		l.rest = ""
	}
}

// quoted takes a delimiter, the text up to its partner, and the partner.
func (l *lexer) quoted() string {
	opener := l.take(1)[0]
	closer := opener
	if i := strings.IndexByte("([{<", opener); i >= 0 {
		closer = ")]}>"[i]
	}
	for i, depth := 0, 1; i < len(l.rest); i++ {
		switch l.rest[i] {
		case '\\':
			i++
		case closer:
			if depth--; depth == 0 {
				return l.take(i + 1)[:i]
			}
		case opener:
			depth++
		}
	}
	return l.take(len(l.rest))
}

func (l *lexer) literal(text string, interpolates bool) {
	switch {
	case !interpolates || !strings.Contains(text, "#{"):
		l.emit(tokenLiteral, text)
	case rubyOnlyVar.MatchString(text):
		l.emit(tokenWord, text[2:len(text)-1])
	default:
		l.tokens = append(l.tokens, token{kind: tokenMark, text: "#{}", line: l.line, interpolated: text})
	}
}

// percent turns %w(a b) into the tokens of ['a', 'b'].
func (l *lexer) percent() {
	l.take(1)
	letter := "Q"
	if !strings.ContainsAny(l.rest[:1], "([{") {
		letter = l.take(1)
	}
	text := l.quoted()
	if !strings.Contains("wWiI", letter) {
		l.literal(text, letter != "q")
		return
	}
	l.emit(tokenMark, "[")
	for word := range strings.FieldsSeq(text) {
		l.literal(word, true)
		l.emit(tokenMark, ",")
	}
	l.emit(tokenMark, "]")
}
