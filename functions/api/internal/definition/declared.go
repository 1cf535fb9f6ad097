package definition

import (
	"cmp"
	"maps"
	"slices"

	"muster/shared/layertype"
	"muster/shared/lifecycle"
	"muster/shared/operator"
)

// Declared is the draft that ApplyStack describes, but for its apps and its agent. Only what a stack file cannot
// say carries over from before, which is the zero Draft for a new stack.
func Declared(before Draft, r operator.ApplyStackRequest, region string, fresh Fresh) (Draft, error) {
	after := New(r.Name, cmp.Or(before.Region, region), fresh)
	if before.ID != "" {
		after.ID, after.CreatedAt = before.ID, before.CreatedAt
		after.Kept, after.Tags, after.Access = before.Kept, before.Tags, before.Access
	}
	if after.CookbooksSHA256 = r.CookbooksSha256; r.CookbooksSha256 != "" {
		if err := CheckDigest("CookbooksSha256", r.CookbooksSha256); err != nil {
			return after, err
		}
	}
	given, err := withDataBagSecret(r.Secrets, r.DataBagSecret)
	if err != nil {
		return after, err
	}
	after.Secrets, after.Repo = before.Secrets.replacedBy(given), r.ChefRepo
	for _, spec := range r.Layers {
		layer, old := NewLayer(fresh), Layer{}
		if n := slices.IndexFunc(before.Layers, func(l lifecycle.Layer) bool { return l.Shortname == spec.Shortname }); n >= 0 {
			if _, twice := after.Layer(before.Layers[n].ID); !twice {
				old, _ = before.WholeLayer(before.Layers[n].ID)
				layer.ID, layer.CreatedAt, layer.Kept, layer.Tags = old.ID, old.CreatedAt, old.Kept, old.Tags
				layer.Type, layer.BuiltIn, layer.Attributes = old.Type, old.BuiltIn, old.Attributes
			}
		}
		// A stack file cannot name a custom layer's attributes, so those stay. Of the others, it replaces all.
		if spec.Type = cmp.Or(spec.Type, layertype.Custom); spec.Type != layertype.Custom {
			spec.TypeAttributes = replacingAttributes(old.Attributes, spec.TypeAttributes)
		}
		if err := checkVolumes(spec.Shortname, spec.Volumes); err != nil {
			return after, err
		}
		layer.Take(spec)
		after.PutLayer(layer)
	}
	return after, after.Take(StackSpec{CustomJSON: &r.CustomJson, Manager: r.ConfigurationManager, Settings: &r.Settings})
}

// replacingAttributes returns the update that leaves only the given attributes.
func replacingAttributes(stored, given map[string]string) map[string]string {
	patch := map[string]string{}
	for name := range stored {
		patch[name] = ""
	}
	maps.Copy(patch, given)
	return patch
}

// KeepOccupied puts back the layers that the draft lacks and that the stack file's own instances
// have yet to leave, since those run their Shutdown recipes. It returns their short names.
func (d *Draft) KeepOccupied(before Draft, declared []lifecycle.Instance) (names []string) {
	for _, l := range before.wholeLayers() {
		occupied := slices.ContainsFunc(declared, func(i lifecycle.Instance) bool { return slices.Contains(i.LayerIDs, l.ID) })
		if _, stays := d.Layer(l.ID); occupied && !stays {
			d.PutLayer(l)
			names = append(names, l.Shortname)
		}
	}
	return names
}

// Clone is a new stack with this one's settings, layers, custom JSON, chef-repo and secrets. It has no webhooks, so that a copy alerts nobody unasked.
func (d Draft) Clone(name, region string, fresh Fresh) Draft {
	clone := New(name, region, fresh)
	clone.Chef, clone.Settings, clone.Kept, clone.CustomJSON = d.Chef, d.Settings, d.Kept, d.CustomJSON
	clone.Secrets, clone.Repo = d.Secrets, d.Repo
	for _, l := range d.wholeLayers() {
		// In the source's target groups, the copy's instances would take its traffic.
		l.ID, l.CreatedAt, l.Tags, l.TargetGroups = fresh.NewID(), fresh.Now, nil, nil
		clone.PutLayer(l)
	}
	return clone
}
