package stackfile

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// jsonReader reads a stack file that is valid JSON. The YAML parser would refuse
// some of those, for their tabs or escapes.
type jsonReader struct {
	*problems
	decoder      *json.Decoder
	text         string
	offset, line int
	overrun      bool
}

// parseJSON returns nil for a text that is nested too deep.
func parseJSON(text string, p *problems) *node {
	r := &jsonReader{problems: p, decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	r.decoder.UseNumber()
	if root := r.value(0); !r.overrun {
		return root
	}
	return nil
}

func (r *jsonReader) token() json.Token {
	token, _ := r.decoder.Token() // the text is known to be valid
	end := int(r.decoder.InputOffset())
	r.line, r.offset = r.line+strings.Count(r.text[r.offset:end], "\n"), end
	return token
}

func (r *jsonReader) more() bool { return !r.overrun && r.decoder.More() }

func (r *jsonReader) value(depth int) *node {
	token := r.token()
	n := &node{line: r.line}
	if _, opens := token.(json.Delim); opens && depth == maxDepth {
		r.overrun = true
		r.tooDeep(n.line)
	}
	switch token {
	case nil:
	case json.Delim('['):
		for n.kind = list; r.more(); {
			n.items = append(n.items, r.value(depth+1))
		}
		r.token()
	case json.Delim('{'):
		seen := map[string]int{}
		for n.kind = mapping; r.more(); {
			key := r.value(depth + 1)
			value := r.value(depth + 1)
			if first, doubled := seen[key.text]; doubled {
				r.add(key.line, "the key %q is given twice, first on line %d", key.text, first)
				continue
			}
			seen[key.text], n.entries = key.line, append(n.entries, entry{key.text, key.line, value})
		}
		r.token()
	default:
		n.kind, n.text = scalar, fmt.Sprint(token)
		_, n.quoted = token.(string)
	}
	return n
}

// customJSON writes a mapping as JSON, in the file's order. It also takes a string
// that holds a JSON object, which is how OpsWorks showed one.
func (d *decoder) customJSON(e entry) string {
	n := e.value
	if n.kind == scalar && json.Valid([]byte(n.text)) {
		inner := &problems{}
		n = parseJSON(n.text, inner)
		for _, found := range inner.list {
			if n == nil {
				d.tooDeep(e.line)
				return ""
			}
			d.add(e.line, "%s of this JSON", found.Text)
		}
	}
	if n.kind != mapping && n.kind != null {
		d.add(e.line, "json must be a mapping such as {shop: {port: 8080}}, but it is %s", n.describe())
	}
	if len(n.entries) == 0 {
		return ""
	}
	var out strings.Builder
	d.writeJSON(&out, n)
	return out.String()
}

func (d *decoder) writeJSON(out *strings.Builder, n *node) {
	switch n.kind {
	case null:
		out.WriteString("null")
	case scalar:
		out.WriteString(d.scalarJSON(n))
	case list:
		out.WriteByte('[')
		for i, item := range n.items {
			if i > 0 {
				out.WriteByte(',')
			}
			d.writeJSON(out, item)
		}
		out.WriteByte(']')
	case mapping:
		out.WriteByte('{')
		for i, e := range n.entries {
			if i > 0 {
				out.WriteByte(',')
			}
			out.WriteString(quote(e.key) + ":")
			d.writeJSON(out, e.value)
		}
		out.WriteByte('}')
	}
}

// The plain scalars that YAML 1.2 does not take for text.
var (
	yamlBool     = regexp.MustCompile(`^(true|True|TRUE|false|False|FALSE)$`)
	yamlZeroLed  = regexp.MustCompile(`^[-+]?0[0-9]+(\.[0-9]*)?$`)
	yamlBased    = regexp.MustCompile(`^(0x[0-9a-fA-F]+|0o[0-7]+)$`)
	yamlDecimal  = regexp.MustCompile(`^(?:\+|(-))?(?:(0|[1-9][0-9]*)(\.[0-9]*)?|(\.[0-9]+))([eE][-+]?[0-9]+)?$`)
	yamlInfinite = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

func (d *decoder) scalarJSON(n *node) string {
	switch {
	case n.quoted:
	case yamlBool.MatchString(n.text):
		return strings.ToLower(n.text)
	case yamlZeroLed.MatchString(n.text):
		d.add(n.line, "%s could be octal, decimal or text; write %q, or drop the leading zero", n.text, n.text)
	case yamlInfinite.MatchString(n.text):
		d.add(n.line, "JSON has no number %s; if it is text, put it in quotes", n.text)
	case yamlBased.MatchString(n.text):
		number, _ := new(big.Int).SetString(n.text, 0)
		return number.String()
	case yamlDecimal.MatchString(n.text):
		m := yamlDecimal.FindStringSubmatch(n.text)
		if m[4] != "" {
			m[2], m[3] = "0", m[4]
		} else if m[3] == "." {
			m[3] = ".0"
		}
		return m[1] + m[2] + m[3] + m[5]
	}
	return quote(n.text)
}

func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be encoded
	return strings.TrimSuffix(out.String(), "\n")
}
