package check

import (
	_ "embed"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
)

// vocabularies is made from the engine by test/reference.
//
//go:embed vocabulary.json
var vocabularies []byte

// vocabulary is what the engine understands, in one dialect.
type vocabulary struct {
	Resources map[string]struct{ Actions, Properties []string }
	// Methods are those of recipes, of providers, and of every resource.
	Methods []string
	// Node has the methods of the node. It is nil in a dialect where any attribute is one too.
	Node []string
	// Native names the provider classes that are written in Go.
	Native []string
	// Foreign names the resources and properties of other systems, such as Windows.
	Foreign []string
}

func readVocabularies() (byDialect map[string]vocabulary, err error) {
	err = json.Unmarshal(vocabularies, &byDialect)
	return byDialect, err
}

// excuseForeign marks the calls for other systems as conditional: a cookbook that serves Linux too does not reach them there.
func (v vocabulary) excuseForeign(calls []call) {
	for n, c := range calls {
		calls[n].Conditional = c.Conditional || slices.Contains(v.Foreign, c.Name)
		v.excuseForeign(c.Inside)
	}
}

// own is what the cookbooks add to it.
type own struct {
	// resources has definitions too.
	resources, methods map[string]bool
}

func (o own) learn(file string, parsed outline) {
	book, inner, _ := strings.Cut(file, "/")
	if folder, name := path.Split(inner); folder == "resources/" {
		o.resources[strings.ReplaceAll(strings.TrimSuffix(book+"_"+strings.TrimSuffix(name, ".rb"), "_default"), "-", "_")] = true
	}
	for _, name := range parsed.Defs {
		o.methods[name] = true
	}
	o.learnCalls(parsed.Calls)
	for _, class := range parsed.Patches {
		if name, ok := strings.CutPrefix(class.Name, "Chef::Resource::"); ok {
			o.methods[strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2"))] = true
		}
	}
}

var wordStart = regexp.MustCompile(`([a-z\d])([A-Z])`)

func (o own) learnCalls(calls []call) {
	for _, c := range calls {
		for _, word := range c.words() {
			switch {
			case slices.Contains([]string{"define", "provides", "resource_name"}, c.Name):
				o.resources[word] = true
			case slices.Contains([]string{"define_method", "alias_method", "attr_reader", "attr_accessor", "property", "attribute"}, c.Name):
				o.methods[word] = true
			}
		}
		o.learnCalls(c.Inside)
	}
}
