package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// maxCustomJSONBytes is OpsWorks' limit, with a little to spare.
const maxCustomJSONBytes = 128 << 10

// maxCustomJSONDepth leaves room within the 100 levels that Ruby's JSON writes, for recipes that wrap a value.
const maxCustomJSONDepth = 64

// kib rounds up, so that a size past a limit never reads as the limit itself.
func kib(bytes int) int { return (bytes + 1023) >> 10 }

// nestedWithin reports whether a decoded value is at most so many objects and arrays deep.
func nestedWithin(value any, depth int) bool {
	var items []any
	switch value := value.(type) {
	case map[string]any:
		items = slices.Collect(maps.Values(value))
	case []any:
		items = value
	default:
		return true
	}
	return depth > 0 && !slices.ContainsFunc(items, func(item any) bool { return !nestedWithin(item, depth-1) })
}

var errTooDeep = fmt.Errorf("is nested over the limit of %d deep; flatten it", maxCustomJSONDepth)

// parseCustomJSON reads a JSON object, keeping numbers exact. An empty text is an
// empty object. The error continues a sentence that names the text.
func parseCustomJSON(text string) (map[string]any, error) {
	if len(text) > maxCustomJSONBytes {
		return nil, fmt.Errorf("has %d KiB; the limit is %d KiB, so move bulky data into a cookbook", kib(len(text)), maxCustomJSONBytes>>10)
	}
	if strings.TrimSpace(text) == "" {
		return map[string]any{}, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		var syntax *json.SyntaxError
		if strings.Contains(err.Error(), "exceeded max depth") {
			return nil, errTooDeep
		} else if errors.As(err, &syntax) {
			return nil, fmt.Errorf("is not valid JSON at line %d: %w", 1+strings.Count(text[:min(int(syntax.Offset), len(text))], "\n"), err)
		}
		return nil, fmt.Errorf("is not valid JSON: %w", err)
	}
	object, ok := value.(map[string]any)
	if _, err := decoder.Token(); !ok || !errors.Is(err, io.EOF) {
		return nil, errors.New(`must be one JSON object, such as {"key": "value"}`)
	}
	if !nestedWithin(object, maxCustomJSONDepth) {
		return nil, errTooDeep
	}
	return object, nil
}

// mergeCustomJSON lays the texts over one another, the last on top. Objects merge
// deeply; anything else, arrays and null too, replaces what was there.
func mergeCustomJSON(texts []string) (json.RawMessage, error) {
	merged := map[string]any{}
	for _, text := range texts {
		object, err := parseCustomJSON(text)
		if err != nil {
			return nil, fmt.Errorf("stored custom JSON %w", err)
		}
		overlay(merged, object)
	}
	return json.Marshal(merged)
}

func overlay(under, over map[string]any) {
	for key, value := range over {
		below, belowIsObject := under[key].(map[string]any)
		if above, ok := value.(map[string]any); ok && belowIsObject {
			overlay(below, above)
		} else {
			under[key] = value
		}
	}
}
