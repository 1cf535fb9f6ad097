// Package definition holds the rules for what an operator declares: a stack, its layers, apps and instances.
// It applies defaults, validates, and lists the differences between two drafts. It is pure, and reads no store and no clock.
package definition

import (
	"maps"
	"slices"
	"time"

	"muster/shared/layertype"
	"muster/shared/lifecycle"
	"muster/shared/protocol"
)

// Fresh gives pure code what it needs to make a new stack, layer or app.
type Fresh struct {
	Now   time.Time
	NewID func() string
}

// Draft is a stack together with its configuration and its custom JSON, with its secrets and the layers' passwords in the clear.
// Every operation on a stack or its layers edits a draft, so that all are checked and saved in the same way.
type Draft struct {
	lifecycle.Stack
	Chef, CookbooksSHA256, CustomJSON string
	Secrets                           Secrets
	// Repo is replaced, and never edited.
	Repo protocol.ChefRepo
	// Damaged says that a part of the stored configuration was lost, so that no draft is the same as this one.
	Damaged bool
	// contents are by layer ID.
	contents map[string]content
}

// content is the part of a layer that belongs to the configuration.
type content struct {
	lifecycle.LayerConfiguration
	CustomJSON string `json:",omitempty"`
}

// Layer is all of one layer of a draft.
type Layer struct {
	lifecycle.Layer
	content
}

// New is the draft of a stack that is not stored yet.
func New(name, region string, fresh Fresh) Draft {
	s := lifecycle.Stack{ID: fresh.NewID(), Name: name, Region: region, CreatedAt: fresh.Now}
	return Draft{Stack: s, Chef: defaultChef, contents: map[string]content{}}
}

// NewLayer is a layer that is in no draft yet.
func NewLayer(fresh Fresh) Layer {
	return Layer{Layer: lifecycle.Layer{ID: fresh.NewID(), CreatedAt: fresh.Now}}
}

// Open makes a draft of what is stored. texts is the custom JSON, and opened has the attributes with their passwords,
// both by ID. A layer that opened lacks keeps the placeholders of its passwords.
func Open(s lifecycle.Stack, c lifecycle.Configuration, texts map[string]string, opened map[string]map[string]string) Draft {
	d := Draft{Stack: s, Chef: c.Chef, CookbooksSHA256: c.CookbooksSHA256, CustomJSON: texts[s.ID], contents: map[string]content{}}
	for _, l := range s.Layers {
		stored := c.Layers[l.ID]
		if values, ok := opened[l.ID]; ok {
			stored.Attributes = values
		}
		stored.SealedAttributes = nil
		d.contents[l.ID] = content{stored, texts[l.ID]}
	}
	return d
}

// Copy returns a draft that can be edited without changing this one.
func (d Draft) Copy() Draft {
	d.Layers, d.Apps, d.contents = slices.Clone(d.Layers), slices.Clone(d.Apps), maps.Clone(d.contents)
	return d
}

// WholeLayer finds a layer by its ID.
func (d Draft) WholeLayer(id string) (Layer, bool) {
	l, ok := d.Layer(id)
	return Layer{l, d.contents[id]}, ok
}

func (d Draft) wholeLayers() []Layer {
	all := make([]Layer, len(d.Layers))
	for n, l := range d.Layers {
		all[n] = Layer{l, d.contents[l.ID]}
	}
	return all
}

// PutLayer adds or replaces a layer.
func (d *Draft) PutLayer(l Layer) {
	d.contents[l.ID] = l.content
	if n := slices.IndexFunc(d.Layers, func(other lifecycle.Layer) bool { return other.ID == l.ID }); n >= 0 {
		d.Layers[n] = l.Layer
	} else {
		d.Layers = append(d.Layers, l.Layer)
	}
}

// DeleteLayer removes a layer.
func (d *Draft) DeleteLayer(id string) {
	d.Layers = slices.DeleteFunc(d.Layers, func(l lifecycle.Layer) bool { return l.ID == id })
	delete(d.contents, id)
}

// Settle works out what follows from a valid draft: the built-in recipes that each layer runs, of those
// that the cookbooks have, and a password for a database that has none.
func (d *Draft) Settle(hasRecipe func(string) bool, newPassword func() string) {
	for id, l := range d.contents {
		t := TypeOf(l.LayerConfiguration)
		l.BuiltIn, _ = t.Recipes(d.Chef, hasRecipe)
		// Without a password, AWS's cookbook makes up another at each run, and locks itself out.
		if _, needed := t.Attribute(layertype.MysqlPassword); needed && len(l.BuiltIn.Setup) > 0 && l.Attributes[layertype.MysqlPassword] == "" {
			l.Attributes = overlayAttributes(l.Attributes, map[string]string{layertype.MysqlPassword: newPassword()}, nil)
		}
		d.contents[id] = l
	}
}

// SameConfiguration reports whether the hosts of this draft's layers would run the same under the other.
// So a layer that is deleted, or one that is added with nothing to run, makes no new configuration.
func (d Draft) SameConfiguration(other Draft) bool {
	values := func(of Draft) string {
		all := []any{of.Chef, of.CookbooksSHA256, of.CustomJSON, of.Secrets.byName(), of.Repo}
		for _, l := range d.Layers {
			all = append(all, of.contents[l.ID])
		}
		return jsonOf(all)
	}
	return !d.Damaged && !other.Damaged && values(d) == values(other)
}

// Same reports whether two drafts have the same values, also those that no plan shows.
func (d Draft) Same(other Draft) bool {
	values := func(s lifecycle.Stack) string {
		s.Stored, s.Configurations, s.FencedUntil = lifecycle.Stored{}, lifecycle.Configurations{}, time.Time{}
		return jsonOf(s)
	}
	return d.SameConfiguration(other) && values(d.Stack) == values(other.Stack)
}

// TakePasswords gives the layers the passwords that they have in another draft, and reports whether that changed any.
// A password that the other lacks stays, as a database that has lost its own would lock its hosts out.
func (d *Draft) TakePasswords(from Draft) (changed bool) {
	for id, l := range d.contents {
		_, passwords := SplitAttributes(from.contents[id].Attributes)
		for name, value := range passwords {
			if l.Type == from.contents[id].Type && l.Attributes[name] != value {
				l.Attributes, changed = overlayAttributes(l.Attributes, map[string]string{name: value}, nil), true
			}
		}
		d.contents[id] = l
	}
	return changed
}

// KeepDatabasePasswords gives a layer without a database password the one that it has in another draft, which its hosts may be using.
func (d *Draft) KeepDatabasePasswords(from Draft) {
	for id, l := range d.contents {
		if other := from.contents[id]; l.Type == other.Type && l.Type != "" {
			l.Attributes = overlayAttributes(l.Attributes, nil, other.Attributes)
			d.contents[id] = l
		}
	}
}

// Texts returns the custom JSON of the stack and its layers, by ID.
func (d Draft) Texts() map[string]string {
	texts := map[string]string{d.ID: d.CustomJSON}
	for id, l := range d.contents {
		texts[id] = l.CustomJSON
	}
	return texts
}

// Configuration returns the draft's configuration, which has placeholders for the passwords, and those by layer ID.
// The caller seals them and the Secrets, and stores the Texts and the Repo.
func (d Draft) Configuration() (c lifecycle.Configuration, passwords map[string]map[string]string) {
	c = lifecycle.Configuration{Chef: d.Chef, CookbooksSHA256: d.CookbooksSHA256, Layers: map[string]lifecycle.LayerConfiguration{}}
	passwords = map[string]map[string]string{}
	for id, l := range d.contents {
		l.Attributes, passwords[id] = SplitAttributes(l.Attributes)
		c.Layers[id] = l.LayerConfiguration
	}
	return c, passwords
}
