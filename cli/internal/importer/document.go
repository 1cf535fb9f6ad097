package importer

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// mapping is a part of the stack file, in the order in which it is written.
type mapping struct{ node *yaml.Node }

func newMapping() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

func encode(value any) *yaml.Node {
	node := &yaml.Node{}
	_ = node.Encode(value) // strings, numbers and lists of them cannot fail
	if node.Kind == yaml.SequenceNode && len(strings.Join(value.([]string), ", ")) < 80 {
		node.Style = yaml.FlowStyle
	}
	return node
}

// set leaves out a value that is empty.
func (m mapping) set(key string, value any) {
	switch value := value.(type) {
	case mapping:
		if len(value.node.Content) > 0 {
			m.put(key, value.node)
		}
	default:
		if !reflect.ValueOf(value).IsZero() {
			m.put(key, encode(value))
		}
	}
}

func (m mapping) put(key string, value *yaml.Node) {
	m.node.Content = append(m.node.Content, encode(key), value)
}

// jsonNode keeps the order of keys, and the spelling of numbers.
func jsonNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, err
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token, Style: yaml.DoubleQuotedStyle}, err
	case json.Delim:
		node := &yaml.Node{Kind: map[json.Delim]yaml.Kind{'{': yaml.MappingNode, '[': yaml.SequenceNode}[token]}
		for decoder.More() {
			inner, err := jsonNode(decoder)
			if err != nil {
				return nil, err
			}
			if node.Kind == yaml.MappingNode && len(node.Content)%2 == 0 && plainKey.MatchString(inner.Value) {
				inner = encode(inner.Value)
			}
			node.Content = append(node.Content, inner)
		}
		_, err = decoder.Token()
		return node, err
	}
	return encode(token), err
}

var plainKey = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
