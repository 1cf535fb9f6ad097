package importer

import (
	"strings"

	"muster/shared/layertype"
)

// layerType carries over a layer's type, and the attributes that belong to it.
func (c *conversion) layerType(into mapping, layer string, l item) {
	t, known := layertype.Of(l.text("Type"), nil)
	if !known {
		c.note("layer "+layer, "Muster has no layer type %s, so it is custom; add recipes that do that type's work", t.Name)
		return
	}
	if t.Name != layertype.Custom {
		into.set("type", t.Name)
	}
	attributes := newMapping()
	var variables []string
	for _, a := range t.Attributes {
		key, text := layertype.Key(a.Name), l.at("Attributes").text(a.Name)
		switch value, err := a.Value(text); {
		case text == "":
		case a.Kind == layertype.Secret:
			variables = append(variables, c.secret(attributes, layer, key))
		case err != nil:
			attributes.set(key, text) // plan says what is wrong with it
		default:
			attributes.put(key, encode(value))
		}
	}
	if into.set("attributes", attributes); len(variables) > 0 {
		c.note("layer "+layer, "its passwords are not in the file; export %s", strings.Join(variables, ", "))
	}
}
