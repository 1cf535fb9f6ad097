package cookbooks

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// metadata is what a metadata.rb or metadata.json says outright.
type metadata struct {
	name, version string
	depends       []Dependency
}

func parseMetadata(file string, content []byte) (metadata, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	parse := parseRuby
	if strings.HasSuffix(file, ".json") {
		parse = parseJSON
	}
	meta, err := parse(text)
	if err != nil {
		return metadata{}, fmt.Errorf("%s: %w", file, err)
	}
	// The copies are short, and let go of the file's text.
	meta.name, meta.version = clip(meta.name), clip(meta.version)
	for i := range meta.depends {
		dep := &meta.depends[i]
		dep.File, dep.Name = file, clip(dep.Name)
		var constraints []string
		for _, constraint := range dep.Constraints[:min(len(dep.Constraints), 4)] {
			constraints = append(constraints, clip(constraint))
		}
		dep.Constraints = constraints
	}
	return meta, nil
}

func clip(s string) string { return strings.Clone(s[:min(len(s), 129)]) }

var errManyDependencies = fmt.Errorf("it has over the limit of %d dependencies", maxOwnDependencies)

const maxOwnDependencies = 1000

func parseJSON(text string) (metadata, error) {
	var doc struct {
		Name, Version string
		Dependencies  map[string]json.RawMessage
	}
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		return metadata{}, fmt.Errorf("it is not a cookbook's metadata: %w", err)
	}
	if len(doc.Dependencies) > maxOwnDependencies {
		return metadata{}, errManyDependencies
	}
	meta := metadata{name: doc.Name, version: doc.Version}
	if meta.version == "" {
		meta.version = "0.0.0"
	}
	section := max(0, strings.Index(text, `"dependencies"`))
	for _, name := range slices.Sorted(maps.Keys(doc.Dependencies)) {
		offset := section + max(0, strings.Index(text[section:], `"`+name+`"`))
		dep := Dependency{Name: name, Line: 1 + strings.Count(text[:offset], "\n")}
		// Old versions of knife wrote a list of constraints.
		if raw := doc.Dependencies[name]; json.Unmarshal(raw, &dep.Constraints) != nil {
			dep.Constraints = make([]string, 1)
			if err := json.Unmarshal(raw, &dep.Constraints[0]); err != nil {
				return metadata{}, fmt.Errorf("the dependency %.80q on line %d needs a version constraint in quotes", name, dep.Line)
			}
		}
		meta.depends = append(meta.depends, dep)
	}
	return meta, nil
}
