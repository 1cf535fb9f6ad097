package definition

import (
	"slices"

	"muster/shared/lifecycle"
	"muster/shared/operator"
)

// Changes lists what saving after would do to before, but for the apps. It is never nil. Both drafts must be valid.
func Changes(before, after Draft) []operator.Change {
	list := []operator.Change{}
	note := func(kind, name string, existed bool, from, to Fields, oldJSON, newJSON string) {
		oldObject, _ := parseCustomJSON(oldJSON)
		newObject, _ := parseCustomJSON(newJSON)
		noteOrder(from, to, "json", oldObject, newObject)
		after.Secrets.hideIn("json", from, to)
		change := operator.Change{Action: operator.Create, Kind: kind, Name: name, Fields: Differences(from, to, !existed)}
		if existed {
			change.Action = operator.Update
		}
		if !existed || len(change.Fields) > 0 {
			list = append(list, change)
		}
	}
	if before.ID == "" {
		before.Name, before.Chef = after.Name, defaultChef
	}
	from, to := before.compared(), after.compared()
	from.addSecrets(before.Secrets, nil)
	to.addSecrets(after.Secrets, before.Secrets)
	note("stack", after.Name, before.ID != "", from, to, before.CustomJSON, after.CustomJSON)
	if after.CookbooksSHA256 != "" {
		note("cookbooks", after.Name, before.CookbooksSHA256 != "", Fields{"digest": before.CookbooksSHA256}, Fields{"digest": after.CookbooksSHA256}, "", "")
	} else if before.CookbooksSHA256 != "" {
		list = append(list, operator.Change{Action: operator.Delete, Kind: "cookbooks", Name: after.Name})
	}
	list = append(list, repoChanges(before.Repo, after.Repo, after.Secrets)...)
	for _, l := range after.wholeLayers() {
		old, existed := before.WholeLayer(l.ID)
		if !existed {
			old.Name = l.Shortname
		}
		note("layer", l.Shortname, existed, old.compared(old), l.compared(old), old.CustomJSON, l.CustomJSON)
	}
	for _, l := range DeletedLayers(before.Stack, after.Stack) {
		list = append(list, operator.Change{Action: operator.Delete, Kind: "layer", Name: l.Shortname})
	}
	return list
}

// DeletedLayers lists the layers that after lacks.
func DeletedLayers(before, after lifecycle.Stack) []lifecycle.Layer {
	return slices.DeleteFunc(slices.Clone(before.Layers), func(l lifecycle.Layer) bool {
		_, stays := after.Layer(l.ID)
		return stays
	})
}
