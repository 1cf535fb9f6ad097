package cookbooks

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// These stand, within a path, for the cookbook's folder and for a part that only a run can know.
const (
	bookRoot = "/\x00"
	computed = "\x01"
)

// rubyValue is what can be known of an expression that may be a path.
type rubyValue struct {
	text string
	// pathname says that + joins paths, and not strings.
	pathname bool
}

// These bound the work on code that nests, or doubles a value, without end.
const maxRubyDepth, maxRubyPathBytes = 200, 1024

var unknownValue = rubyValue{text: computed}

// pathReader works out which paths a Ruby file builds from its own location. It runs nothing.
type pathReader struct {
	// file is within the cookbook.
	file   string
	tokens []token
	depth  int
	// constants are shared by the cookbook's files.
	constants, locals map[string]rubyValue
	// relativeToRoot is for metadata.rb, which tools evaluate in the cookbook's folder.
	relativeToRoot bool
	// use gets each path or glob within the cookbook.
	use func(pattern string, foldersToo bool)
}

// skip passes over these tokens if they come next.
func (r *pathReader) skip(texts ...string) bool {
	found := r.at(texts...)
	if found {
		r.tokens = r.tokens[len(texts):]
	}
	return found
}

func (r *pathReader) at(texts ...string) bool {
	return len(r.tokens) >= len(texts) && slices.EqualFunc(r.tokens[:len(texts)], texts, token.is)
}

func (r *pathReader) note(text string) {
	if within, ok := withinBook(text); ok {
		r.use(within, true)
	}
}

func withinBook(text string) (string, bool) { return strings.CutPrefix(path.Clean(text), bookRoot+"/") }

// statements notes each path until one of the marks, outside any brackets.
func (r *pathReader) statements(until ...string) {
	for depth := 0; len(r.tokens) > 0; {
		switch next := r.tokens[0]; {
		case depth <= 0 && slices.ContainsFunc(until, next.is):
			return
		case r.skip("require_relative"):
			r.note(expand(r.required(), path.Dir(path.Join(bookRoot, r.file))))
		case r.skip("require"):
			r.note(r.required())
		case next.kind == tokenWord && len(r.tokens) > 2 && r.tokens[1].is("=") && !r.tokens[2].is("=") && !r.tokens[2].is("~"):
			r.tokens = r.tokens[2:]
			r.assign(next.text)
		case next.kind == tokenWord && len(r.tokens) > 4 && r.tokens[1].is("|") && r.tokens[2].is("|") && r.tokens[3].is("="):
			r.tokens = r.tokens[4:]
			r.assign(next.text)
		case r.skip("[") || r.skip("{"):
			depth++
		case r.skip(")") || r.skip("]") || r.skip("}"):
			depth--
		case next.kind == tokenMark && next.interpolated == "" && !next.is("("):
			r.tokens = r.tokens[1:]
		default:
			text := r.expression().text
			r.note(text)
			r.note(text + ".rb") // autoload, like require, adds this
			// After a name, a bracket opens a call's arguments, and not a group that .join may follow.
			if r.skip("(") {
				depth++
			}
		}
	}
}

func (r *pathReader) required() string {
	return strings.TrimSuffix(r.expression().text, ".rb") + ".rb"
}

// assign does not count a folder as used, since the code may take only one file from it.
func (r *pathReader) assign(name string) {
	r.skip(";")
	value := r.expression()
	if len(value.text) > maxRubyPathBytes {
		value = unknownValue
	}
	r.scope(name)[name] = value
	if within, ok := withinBook(value.text); ok {
		r.use(within, false)
	}
}

func (r *pathReader) scope(name string) map[string]rubyValue {
	if name[0] >= 'A' && name[0] <= 'Z' {
		return r.constants
	}
	return r.locals
}

func (r *pathReader) expression() rubyValue {
	value := r.operand()
	for {
		switch {
		case value.pathname && (r.skip("+") || r.skip("/")):
			value.text += "/" + r.operand().text
		case r.skip("+"):
			value.text += r.operand().text
		default:
			return value
		}
	}
}

// operand is a term and the methods of Pathname that are called on it.
func (r *pathReader) operand() rubyValue {
	for value := r.term(); ; {
		switch {
		case value.pathname && r.skip(".", "join"):
			value.text = strings.Join(append([]string{value.text}, r.arguments()...), "/")
		case r.skip(".", "parent"), r.skip(".", "dirname"):
			value.text += "/.."
		case r.skip(".", "to_s"):
			value.pathname = false
		case r.skip(".", "freeze"), r.skip(".", "expand_path"), r.skip(".", "realpath"), r.skip(".", "cleanpath"):
		default:
			return value
		}
	}
}

func (r *pathReader) term() rubyValue {
	if r.depth++; r.depth > maxRubyDepth {
		r.tokens = nil
	}
	defer func() { r.depth-- }()
	r.skip("::")
	r.skip("@")
	if len(r.tokens) == 0 {
		return unknownValue
	}
	next := r.tokens[0]
	if next.kind == tokenMark && next.interpolated == "" && !next.is("(") {
		return unknownValue
	}
	r.tokens = r.tokens[1:]
	switch {
	case next.kind == tokenLiteral:
		return rubyValue{text: next.text}
	case next.interpolated != "":
		return r.interpolate(next.interpolated)
	case next.is("("):
		value := r.argument(")")
		r.skip(")")
		return value
	case next.is("__FILE__"):
		return rubyValue{text: path.Join(bookRoot, r.file)}
	case next.is("__dir__"):
		return rubyValue{text: path.Dir(path.Join(bookRoot, r.file))}
	case next.is("Pathname") && (r.skip(".", "new") || r.at("(")):
		return rubyValue{r.arguments()[0], true}
	case (next.is("File") || next.is("IO")) && len(r.tokens) > 1 && r.skip("."):
		method := r.tokens[0].text
		r.tokens = r.tokens[1:]
		return rubyValue{text: r.fileMethod(method, r.arguments())}
	case len(r.tokens) > 1 && r.at("::") && r.tokens[1].kind == tokenWord:
		r.tokens = r.tokens[1:]
		return r.term()
	}
	if value, known := r.scope(next.text)[next.text]; known {
		return value
	}
	return unknownValue
}

func (r *pathReader) fileMethod(method string, args []string) string {
	base := computed
	if r.relativeToRoot {
		base = bookRoot
	}
	switch method {
	case "join":
		return strings.Join(args, "/")
	case "dirname":
		levels := 1
		if len(args) > 1 && len(args[1]) == 1 && args[1] > "0" && args[1] <= "9" {
			levels = int(args[1][0] - '0')
		}
		return args[0] + strings.Repeat("/..", levels)
	case "expand_path", "absolute_path", "realpath":
		if len(args) > 1 {
			base = expand(args[1], base)
		}
		return expand(args[0], base)
	case "basename", "extname":
	default:
		r.note(expand(args[0], base))
	}
	return computed
}

// expand is Ruby's File.expand_path.
func expand(name, base string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return name
	}
	return base + "/" + name
}

// arguments returns at least one.
func (r *pathReader) arguments() (args []string) {
	ends := []string{",", ")", ";", "]", "}", "if", "unless", "do"}
	bracketed := r.skip("(")
	if bracketed {
		ends = ends[:2]
	}
	for more := true; more; more = r.skip(",") {
		args = append(args, r.argument(ends...).text)
	}
	if bracketed {
		r.skip(")")
	}
	return args
}

// argument reads as far as one of the marks. What is more than a path's expression is computed.
func (r *pathReader) argument(ends ...string) rubyValue {
	if len(r.tokens) > 1 && r.tokens[0].kind == tokenMark && strings.Contains("123456789", r.tokens[0].text) && r.tokens[1].is(")") {
		digit := r.tokens[0].text
		r.tokens = r.tokens[1:]
		return rubyValue{text: digit}
	}
	value := r.expression()
	for !slices.Contains(ends, ";") && r.skip(";") {
		continue
	}
	if len(r.tokens) == 0 || slices.ContainsFunc(ends, r.tokens[0].is) {
		return value
	}
	r.note(value.text)
	r.statements(ends...)
	return unknownValue
}

var interpolation = regexp.MustCompile(`#\{[^{}]*\}`)

func (r *pathReader) interpolate(source string) rubyValue {
	return rubyValue{text: interpolation.ReplaceAllStringFunc(source, func(code string) string {
		inner := *r
		inner.tokens = tokenize(code[2 : len(code)-1])
		return inner.argument().text
	})}
}

var globPart = regexp.MustCompile(`\*\*/|\{[^{}]*\}|\[[^\]]+\]|(?s:.)`)

// dirGlobExpression translates a pattern of Ruby's Dir.glob. A computed part is like a star.
func dirGlobExpression(glob string) string {
	return globPart.ReplaceAllStringFunc(glob, func(part string) string {
		switch {
		case part == "**/":
			return "(?:[^/]+/)*"
		case part == "*", part == computed:
			return "[^/]*"
		case part == "?":
			return "[^/]"
		case len(part) > 1 && part[0] == '{':
			choices := strings.Split(part[1:len(part)-1], ",")
			for n, choice := range choices {
				choices[n] = dirGlobExpression(choice)
			}
			return "(?:" + strings.Join(choices, "|") + ")"
		case len(part) > 1 && part[0] == '[':
			return strings.Replace(part, "[!", "[^", 1)
		}
		return regexp.QuoteMeta(part)
	})
}
