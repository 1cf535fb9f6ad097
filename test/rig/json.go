package rig

import (
	"encoding/json"
	"fmt"
	"strconv"
)

// object is a piece of a template, a request or a reply. Its methods return zero values for what is absent.
type object map[string]any

func asObject(v any) object {
	switch v := v.(type) {
	case map[string]any:
		return v
	case object:
		return v
	case string: // CloudFormation takes many documents as text too
		var o object
		_ = json.Unmarshal([]byte(v), &o) // other text is no object
		return o
	}
	return nil
}

func (o object) get(path ...string) any {
	var v any = o
	for _, key := range path {
		v = asObject(v)[key]
	}
	return v
}

func (o object) at(path ...string) object { return asObject(o.get(path...)) }

func (o object) text(path ...string) string {
	if v := o.get(path...); v != nil {
		return asText(v)
	}
	return ""
}

func asText(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return encode(v)
}

func (o object) number(key string, otherwise int) int {
	if n, err := strconv.Atoi(o.text(key)); err == nil {
		return n
	}
	return otherwise
}

// list takes a single value for a list of one, as policies do.
func (o object) list(path ...string) []any {
	switch v := o.get(path...).(type) {
	case nil:
		return nil
	case []any:
		return v
	default:
		return []any{v}
	}
}

func (o object) texts(path ...string) (texts []string) {
	for _, v := range o.list(path...) {
		texts = append(texts, asText(v))
	}
	return texts
}

func (o object) objects(path ...string) (objects []object) {
	for _, v := range o.list(path...) {
		objects = append(objects, asObject(v))
	}
	return objects
}

// only returns those of the keys that are present.
func (o object) only(keys ...string) object {
	part := object{}
	for _, key := range keys {
		if v, ok := o[key]; ok {
			part[key] = v
		}
	}
	return part
}

// encode is for values made of maps, slices, strings and numbers.
func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", v, err))
	}
	return string(text)
}
