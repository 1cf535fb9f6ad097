// Package ordered edits JSON without sorting its keys. Recipes loop over objects, and write
// firewall rules and the like in the order in which the keys were given.
package ordered

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"slices"
)

// Object is a JSON object that keeps the order of its keys. Its values are *Object, []any, string,
// json.Number, bool and nil, or whatever else Set was given. A nil *Object reads as an empty one.
type Object struct {
	keys   []string
	values map[string]any
}

// ErrNotObject is Parse's error for valid JSON of another type.
var ErrNotObject = errors.New(`must be one JSON object, such as {"key": "value"}`)

// Parse reads one object. A key that is given twice has its first place and its last value, as in Ruby.
func Parse(text []byte) (*Object, error) {
	// Unmarshal says where a syntax error lies, and bounds the depth.
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	object, ok := read(decoder).(*Object)
	if !ok {
		return nil, ErrNotObject
	}
	return object, nil
}

// From converts a value that encodes as a JSON object.
func From(value any) (*Object, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

// read takes the next value from valid JSON.
func read(decoder *json.Decoder) (value any) {
	value, _ = decoder.Token()
	switch value {
	case json.Delim('{'):
		object := &Object{}
		for decoder.More() {
			key, _ := read(decoder).(string)
			object.Set(key, read(decoder))
		}
		value = object
	case json.Delim('['):
		list := []any{}
		for decoder.More() {
			list = append(list, read(decoder))
		}
		value = list
	default:
		return value
	}
	_, _ = decoder.Token() // the closing bracket
	return value
}

// Get returns a member, and whether there is one.
func (o *Object) Get(key string) (any, bool) {
	if o == nil {
		return nil, false
	}
	value, ok := o.values[key]
	return value, ok
}

// At returns the object at a path of keys, or nil if there is none.
func (o *Object) At(path ...string) *Object {
	for _, key := range path {
		value, _ := o.Get(key)
		o, _ = value.(*Object)
	}
	return o
}

// Len counts the members.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.keys)
}

// Set replaces a member in its place, or adds it at the end.
func (o *Object) Set(key string, value any) {
	if o.values == nil {
		o.values = map[string]any{}
	}
	if _, known := o.values[key]; !known {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

// DeleteFunc removes the members for which drop is true.
func (o *Object) DeleteFunc(drop func(key string, value any) bool) {
	if o == nil {
		return
	}
	o.keys = slices.DeleteFunc(o.keys, func(key string) bool {
		dropped := drop(key, o.values[key])
		if dropped {
			delete(o.values, key)
		}
		return dropped
	})
}

// All yields the members in order. The loop may Set the member that it is given.
func (o *Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for n := range o.Len() {
			if !yield(o.keys[n], o.values[o.keys[n]]) {
				return
			}
		}
	}
}

// Merge lays over on o, and may share its values. Objects merge deeply; anything else, lists and null too, replaces.
func (o *Object) Merge(over *Object) {
	for key, value := range over.All() {
		if above, ok := value.(*Object); ok && o.At(key) != nil {
			o.At(key).Merge(above)
		} else {
			o.Set(key, value)
		}
	}
}

// Map replaces each value within a parsed one, outermost first, by what change returns. It does not enter a replacement.
func Map(value any, change func(any) (replacement any, replaced bool)) any {
	if replacement, replaced := change(value); replaced {
		return replacement
	}
	switch value := value.(type) {
	case *Object:
		for key, member := range value.All() {
			value.Set(key, Map(member, change))
		}
	case []any:
		for n, item := range value {
			value[n] = Map(item, change)
		}
	}
	return value
}

// Depth is how many objects and lists deep a parsed value goes.
func Depth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case *Object:
		for _, member := range value.All() {
			deepest = max(deepest, Depth(member))
		}
	case []any:
		for _, item := range value {
			deepest = max(deepest, Depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}

// MarshalJSON writes the members in order.
func (o *Object) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	text.WriteByte('{')
	for key, value := range o.All() {
		if text.Len() > 1 {
			text.WriteByte(',')
		}
		_ = encoder.Encode(key) // a string cannot fail
		text.WriteByte(':')
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return append(text.Bytes(), '}'), nil
}
