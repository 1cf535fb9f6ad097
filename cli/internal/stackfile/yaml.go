package stackfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

const (
	maxDepth  = 100
	maxWeight = 8 << 20
)

// parse returns nil when the file is too broken to look at further.
func parse(content []byte, p *problems) *node {
	text := plainText(content)
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			p.add(i+1, "this line is not UTF-8 text; save the file as UTF-8")
			return nil
		}
	}
	if json.Valid([]byte(text)) {
		return parseJSON(text, p)
	}
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		syntaxError(text, err, p)
		return nil
	}
	r := &resolver{problems: p, anchors: map[string]*node{}}
	root := &node{line: 1}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		if root.kind != null {
			p.add(lineOf(doc.Body), "a second document begins here; a stack file holds one stack")
			break
		}
		root = r.resolve(doc.Body, 1, 0)
	}
	if r.overrun {
		return nil
	}
	return root
}

// plainText undoes what Windows' editors and shells do to a file.
func plainText(content []byte) string {
	for mark, order := range map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if bytes.HasPrefix(content, []byte(mark)) {
			units := make([]uint16, len(content)/2)
			for i := range units {
				units[i] = order.Uint16(content[2*i:])
			}
			content = []byte(string(utf16.Decode(units)))
		}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(content), "\ufeff"))
}

var tabIndent = regexp.MustCompile(`^ *\t\s*[^\s#]`)

func syntaxError(text string, err error, p *problems) {
	line, message := 1, err.Error()
	var syntax yaml.Error
	if errors.As(err, &syntax) && syntax.GetToken() != nil {
		line, message = syntax.GetToken().Position.Line, syntax.GetMessage()
	}
	lines := strings.Split(text, "\n")
	for at := line; at <= min(line+1, len(lines)); at++ {
		if at >= 1 && tabIndent.MatchString(lines[at-1]) {
			p.add(at, "this line is indented with a tab; YAML allows only spaces")
			return
		}
	}
	p.add(line, "this is not valid YAML: %s", message)
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

// resolver turns the parser's tree into nodes. An alias shares its anchor's node,
// so nothing is expanded before its weight is known.
type resolver struct {
	*problems
	anchors map[string]*node
	merged  int
	overrun bool
}

func (r *resolver) resolve(source ast.Node, line, depth int) *node {
	if source == nil || r.overrun {
		return &node{line: line}
	}
	n := r.convert(source, depth)
	if !r.overrun && (n.weight > maxWeight || r.merged > maxWeight) {
		r.overrun = true
		r.add(lineOf(source), "the aliases here expand to over the limit of %d MiB", maxWeight>>20)
	}
	return n
}

func (r *resolver) convert(source ast.Node, depth int) *node {
	n := &node{line: lineOf(source), weight: 4}
	if depth > maxDepth {
		r.overrun = true
		r.add(n.line, "values are nested over the limit of %d deep", maxDepth)
		return n
	}
	switch source := source.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		n = r.resolve(source.Value, n.line, depth)
		r.anchors[source.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := source.Value.GetToken().Value
		if anchored := r.anchors[name]; anchored != nil {
			return anchored
		}
		r.add(n.line, "the alias *%s has no anchor &%s before it", name, name)
	case *ast.TagNode:
		return r.tagged(source, depth)
	case *ast.MappingKeyNode:
		return r.resolve(source.Value, n.line, depth)
	case *ast.MappingNode:
		r.fill(n, source.Values, depth)
	case *ast.MappingValueNode:
		r.fill(n, []*ast.MappingValueNode{source}, depth)
	case *ast.SequenceNode:
		n.kind = list
		for _, value := range source.Values {
			item := r.resolve(value, n.line, depth+1)
			n.items, n.weight = append(n.items, item), n.weight+item.weight
		}
	case *ast.LiteralNode:
		n.kind, n.text, n.quoted = scalar, source.Value.Value, true
	case *ast.StringNode:
		n.kind, n.text = scalar, source.Value
		n.quoted = strings.HasSuffix(source.Token.Type.String(), "Quote")
	default:
		n.kind, n.text = scalar, source.GetToken().Value
	}
	if n.kind == scalar {
		n.weight = len(n.text) + 4
	}
	return n
}

func (r *resolver) tagged(source *ast.TagNode, depth int) *node {
	n := *r.resolve(source.Value, lineOf(source), depth+1)
	switch tag := source.Start.Value; tag {
	case "!!str":
		n.quoted = true
	case "!!int", "!!float", "!!bool":
		n.quoted = false
	case "!!map", "!!seq", "!!null":
	default:
		r.add(lineOf(source), "the tag %s is not supported; if it is text, put it in quotes", tag)
	}
	return &n
}

// fill makes n a mapping. Its own keys outrank merged ones, and an earlier merge a later one.
func (r *resolver) fill(n *node, pairs []*ast.MappingValueNode, depth int) {
	n.kind = mapping
	places, own := map[string]int{}, map[string]int{}
	put := func(e entry, replace bool) {
		if at, taken := places[e.key]; !taken {
			places[e.key], n.entries = len(n.entries), append(n.entries, e)
		} else if replace {
			n.entries[at] = e
		}
	}
	for _, pair := range pairs {
		line := lineOf(pair.Key)
		if pair.Key.IsMergeKey() {
			for _, e := range r.mergedEntries(r.resolve(pair.Value, line, depth+1), line) {
				put(e, false)
			}
			continue
		}
		key := r.resolve(pair.Key, line, depth+1)
		e := entry{key.text, line, r.resolve(pair.Value, line, depth+1)}
		if key.kind == null {
			e.key = pair.Key.GetToken().Value
		}
		if first, doubled := own[e.key]; doubled {
			r.add(line, "the key %q is given twice, first on line %d", e.key, first)
		} else if key.kind == list || key.kind == mapping {
			r.add(line, "a key must be text, not %s", key.describe())
		} else {
			own[e.key] = line
			put(e, true)
		}
	}
	for _, e := range n.entries {
		n.weight += len(e.key) + e.value.weight
	}
}

func (r *resolver) mergedEntries(value *node, line int) (entries []entry) {
	if r.merged += value.weight; r.merged > maxWeight {
		return nil
	}
	sources := []*node{value}
	if value.kind == list {
		sources = value.items
	}
	for _, source := range sources {
		if source.kind != mapping && source.kind != null {
			r.add(line, "<< merges mappings, but this is %s", source.describe())
		}
		entries = append(entries, source.entries...)
	}
	return entries
}
