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
	chefVersions  []ChefVersion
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
		dep.File, dep.Name, dep.Constraints = file, clip(dep.Name), clipAll(dep.Constraints)
	}
	for i := range meta.chefVersions {
		v := &meta.chefVersions[i]
		v.File, v.Constraints = file, clipAll(v.Constraints)
	}
	return meta, nil
}

func clipAll(constraints []string) (clipped []string) {
	for _, constraint := range constraints[:min(len(constraints), 4)] {
		clipped = append(clipped, clip(constraint))
	}
	return clipped
}

func clip(s string) string { return strings.Clone(s[:min(len(s), 129)]) }

var errManyDependencies = fmt.Errorf("it has over the limit of %d dependencies", maxOwnDependencies)

const maxOwnDependencies = 1000

func parseJSON(text string) (metadata, error) {
	var doc struct {
		Name, Version string
		Dependencies  map[string]json.RawMessage
		ChefVersions  json.RawMessage `json:"chef_versions"`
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
	var chefVersions [][]string
	if json.Unmarshal(doc.ChefVersions, &chefVersions) == nil { // Chef 11 ignores the key, so no form of it is an error
		line := 1 + strings.Count(text[:max(0, strings.Index(text, `"chef_versions"`))], "\n")
		for _, constraints := range chefVersions {
			meta.chefVersions = append(meta.chefVersions, ChefVersion{Constraints: constraints, Line: line})
		}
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
