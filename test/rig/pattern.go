package rig

import (
	"fmt"
	"slices"
	"strings"
)

// matches applies a pattern of EventBridge, or of Lambda's filters, which share their syntax.
func matches(pattern, event object) (bool, error) {
	for key, want := range pattern {
		var ok bool
		var err error
		if choices, isList := want.([]any); isList {
			ok, err = matchesOne(choices, event.texts(key))
		} else {
			ok, err = matches(asObject(want), event.at(key))
		}
		if !ok {
			return false, err
		}
	}
	return len(pattern) > 0, nil
}

func matchesOne(choices []any, values []string) (bool, error) {
	for _, choice := range choices {
		rule, isRule := choice.(map[string]any)
		prefix, isPrefix := rule["prefix"].(string)
		switch {
		case isRule && !isPrefix:
			return false, fmt.Errorf("the rig does not evaluate the pattern %s", encode(rule))
		case isPrefix && slices.ContainsFunc(values, func(v string) bool { return strings.HasPrefix(v, prefix) }),
			!isRule && slices.Contains(values, asText(choice)):
			return true, nil
		}
	}
	return false, nil
}
