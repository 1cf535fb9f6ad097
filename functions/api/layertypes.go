package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"muster/shared/cookbooks"
	"muster/shared/layertype"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

// attributes are a layer's, with its passwords in the clear. They are replaced, never edited.
type attributes map[string]string

func typeOf(l lifecycle.Layer) layertype.Type {
	t, _ := layertype.Of(l.Type, l.Attributes) // a stored layer has been validated
	return t
}

func (h Handler) openAttributes(ctx context.Context, stackID string, l lifecycle.Layer) (attributes, error) {
	opened := attributes{}
	maps.Copy(opened, l.Attributes)
	if l.SealedAttributes == nil {
		return opened, nil
	}
	plain, err := h.Secrets.Open(ctx, stackID, l.SealedAttributes)
	if err == nil {
		err = json.Unmarshal(plain, &opened)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the passwords of the layer %s: %w", l.Shortname, err)
	}
	return opened, nil
}

// split returns the attributes as replies show them, and the passwords.
func (a attributes) split() (shown, passwords map[string]string) {
	shown, passwords = maps.Clone(a), map[string]string{}
	for name, value := range a {
		if layertype.IsSecret(name) && value != "" {
			shown[name], passwords[name] = operator.Filtered, value
		}
	}
	return shown, passwords
}

// with lays the attributes that are given over these. An empty value removes one, and Filtered keeps the stored one.
func (a attributes) with(given map[string]string, stored attributes) attributes {
	all := attributes{}
	maps.Copy(all, a)
	for name, value := range given {
		if value == operator.Filtered {
			value = cmp.Or(stored[name], value)
		}
		all[name] = value
	}
	// The database keeps its password, so forgetting that would lock the recipes out.
	all[layertype.MysqlPassword] = cmp.Or(all[layertype.MysqlPassword], stored[layertype.MysqlPassword])
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

func (p *problems) checkType(l lifecycle.Layer, values attributes) {
	t, known := layertype.Of(l.Type, values)
	if !known {
		p.checkChoice("layers."+l.Shortname+".type", l.Type, layertype.Names())
		return
	}
	if data, _ := json.Marshal(values); len(data) > maxKeptBytes {
		p.add("Attributes of the layer %s come to %d KiB; the limit is %d KiB", l.Shortname, kib(len(data)), maxKeptBytes>>10)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		place := fmt.Sprintf("layers.%s.attributes.%.60s", l.Shortname, layertype.Key(name))
		attribute, own := t.Attribute(name)
		switch _, err := attribute.Value(values[name]); {
		case t.Name == layertype.Custom: // OpsWorks stored these, and nothing read them
		case !own:
			p.add("%s is not an attribute of the type %s; remove it", place, t.Name)
		case values[name] == operator.Filtered:
			p.add("%s is %s, but no value is stored for it; give the real one", place, operator.Filtered)
		case err != nil:
			p.add("%s %v", place, err)
		}
	}
}

// settleTypes works out which built-in recipes each layer of a valid draft runs, and seals the layers' passwords.
func (c call) settleTypes(ctx context.Context, d *draft) (err error) {
	index := &cookbooks.Index{}
	if d.CookbooksSHA256 != "" {
		if index, err = c.index(ctx, d.CookbooksSHA256); err != nil {
			return err
		}
	}
	d.Layers = slices.Clone(d.Layers)
	for n := range d.Layers {
		l := &d.Layers[n]
		values := d.attributes[l.ID]
		t, _ := layertype.Of(l.Type, values)
		l.BuiltIn, _ = t.Recipes(d.Chef, index.Has)
		// Without a password, AWS's cookbook makes up another at each run, and locks itself out.
		if _, needed := t.Attribute(layertype.MysqlPassword); needed && len(l.BuiltIn.Setup) > 0 && values[layertype.MysqlPassword] == "" {
			values = values.with(attributes{layertype.MysqlPassword: rand.Text()}, nil)
		}
		var passwords map[string]string
		l.SealedAttributes = nil
		if l.Attributes, passwords = values.split(); len(passwords) > 0 {
			plain, _ := json.Marshal(passwords) // strings cannot fail
			if l.SealedAttributes, err = c.Secrets.Seal(ctx, d.ID, plain); err != nil {
				return fmt.Errorf("sealing the passwords of the layer %s: %w", l.Shortname, err)
			}
		}
	}
	return nil
}

// addAttributes adds a layer's to what a plan compares. Of a password it says only whether it differs from the earlier one.
func (f fields) addAttributes(values, earlier attributes) {
	for name, value := range values {
		if layertype.IsSecret(name) {
			changed := earlier[name] != "" && earlier[name] != value
			value = map[bool]string{false: "(secret)", true: "(another secret)"}[changed]
		}
		f["attributes."+layertype.Key(name)] = value
	}
}

// layerAttributes returns the attributes of the instance's own layers, as JSON for its node, and adds their passwords
// to the run's secrets. MySQL's password also goes to other hosts if the layer says so, or if an app uses that database.
func (v visit) layerAttributes(ctx context.Context, run *protocol.Run, s lifecycle.Stack) (string, error) {
	usesMysql := slices.ContainsFunc(run.Apps, func(app protocol.App) bool {
		return slices.ContainsFunc(app.DataSources, func(source protocol.DataSource) bool { return source.Type != protocol.RDSSource })
	})
	var others, own []lifecycle.Layer
	for _, l := range s.Layers {
		everywhere, _ := strconv.ParseBool(l.Attributes[layertype.MysqlPasswordEverywhere])
		if l.Type == "db-master" && (everywhere || usesMysql) && !slices.Contains(v.instance.LayerIDs, l.ID) {
			others = append(others, l)
		}
	}
	for _, id := range v.instance.LayerIDs {
		if l, _ := s.Layer(id); l.Type != "" {
			own = append(own, l)
		}
	}
	node := &ordered.Object{}
	for _, l := range append(others, own...) {
		values, err := v.openAttributes(ctx, s.ID, l)
		if err != nil {
			return "", err
		}
		typeOf(l).Tell(node, values)
		_, passwords := values.split()
		run.Secrets = slices.AppendSeq(run.Secrets, maps.Values(passwords))
	}
	text, err := json.Marshal(node)
	return string(text), err
}
