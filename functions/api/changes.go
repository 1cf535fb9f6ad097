package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ordered"
)

// fields is a stack or a layer as flat values, under their names in the stack file.
type fields map[string]string

func (f fields) addJSON(path string, value any) {
	if object, ok := value.(*ordered.Object); ok && (object.Len() > 0 || path == "json") {
		for key, inner := range object.All() {
			if strings.ContainsAny(key, ".\"") {
				key = fmt.Sprintf("%q", key)
			}
			f.addJSON(path+"."+key, inner)
		}
		return
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	f[path] = strings.TrimSpace(text.String())
}

func (d draft) jsonFields(id string) fields {
	f := fields{}
	object, _ := parseCustomJSON(d.json[id]) // drafts are validated first
	f.addJSON("json", object)
	return f
}

// noteOrder adds the objects whose keys have changed places, as recipes see their order.
func noteOrder(from, to fields, path string, before, after *ordered.Object) {
	shared := func(these, others *ordered.Object) string {
		var keys []string
		for key := range these.All() {
			if _, both := others.Get(key); both {
				keys = append(keys, key)
			}
		}
		return strings.Join(keys, ", ")
	}
	from[path+" (order of keys)"], to[path+" (order of keys)"] = shared(before, after), shared(after, before)
	for key := range after.All() {
		if before.At(key) != nil {
			noteOrder(from, to, path+"."+key, before.At(key), after.At(key))
		}
	}
}

func (d draft) stackFields() fields {
	f, settings := d.jsonFields(d.ID), d.Settings.Filled()
	f["stack"], f["chef"], f["settings.configure-by"] = d.Name, d.Chef, settings.ConfigureBy
	f["agent"], f["CustomCookbooksSource"] = d.Agent.Version, d.CookbooksSource.URL
	for name, value := range times(settings) {
		f[name] = fmt.Sprintf("%ds", value)
	}
	for step, on := range settings.Core {
		f["core."+step] = fmt.Sprint(on)
	}
	return f
}

func (d draft) layerFields(l lifecycle.Layer, earlier draft) fields {
	f := d.jsonFields(l.ID)
	f["type"] = typeOf(l).Name
	f.addAttributes(d.attributes[l.ID], earlier.attributes[l.ID])
	f["name"], f["packages"] = l.Name, strings.Join(l.Packages, ", ")
	f.addLoadScaling(l.LoadScaling)
	f["heal"], f["target-groups"] = fmt.Sprint(l.Heal), strings.Join(l.TargetGroups, ", ")
	f["shutdown-timeout"] = fmt.Sprintf("%ds", l.ShutdownTimeout())
	for _, event := range eventsOf(l.Recipes) {
		f[event.place] = strings.Join(event.recipes, ", ")
	}
	return f
}

// differences lists the fields that differ. For something new, before holds the
// defaults, which are not worth showing.
func differences(before, after fields, isNew bool) []operator.FieldChange {
	const most = 200
	all := maps.Clone(before)
	maps.Copy(all, after)
	var list []operator.FieldChange
	for _, name := range slices.Sorted(maps.Keys(all)) {
		change := operator.FieldChange{Field: name, From: shorten(before[name]), To: shorten(after[name])}
		if isNew {
			change.From = ""
		}
		if before[name] != after[name] {
			list = append(list, change)
		}
	}
	if len(list) > most {
		list = append(list[:most], operator.FieldChange{Field: fmt.Sprintf("and %d more", len(list)-most)})
	}
	return list
}

func shorten(value string) string {
	if short := fmt.Sprintf("%.300s", value); short != value {
		return short + "…"
	}
	return value
}

// changes lists what saving after would do to before. It is never nil.
func changes(before, after draft) []operator.Change {
	list := []operator.Change{}
	note := func(kind, name, id string, existed bool, from, to fields) {
		oldJSON, _ := parseCustomJSON(before.json[id]) // drafts are validated first
		newJSON, _ := parseCustomJSON(after.json[id])
		noteOrder(from, to, "json", oldJSON, newJSON)
		change := operator.Change{Action: "create", Kind: kind, Name: name, Fields: differences(from, to, !existed)}
		if existed {
			change.Action = "update"
		}
		if !existed || len(change.Fields) > 0 {
			list = append(list, change)
		}
	}
	if before.ID == "" {
		before.Name, before.Chef = after.Name, defaultChef
	}
	note("stack", after.Name, after.ID, before.ID != "", before.stackFields(), after.stackFields())
	if after.CookbooksSHA256 != "" {
		note("cookbooks", after.Name, "", before.CookbooksSHA256 != "", fields{"digest": before.CookbooksSHA256}, fields{"digest": after.CookbooksSHA256})
	} else if before.CookbooksSHA256 != "" {
		list = append(list, operator.Change{Action: "delete", Kind: "cookbooks", Name: after.Name})
	}
	for _, l := range after.Layers {
		old, existed := before.Layer(l.ID)
		if !existed {
			old.Name = l.Shortname
		}
		note("layer", l.Shortname, l.ID, existed, before.layerFields(old, before), after.layerFields(l, before))
	}
	for _, l := range before.Layers {
		if _, kept := after.Layer(l.ID); !kept {
			list = append(list, operator.Change{Action: "delete", Kind: "layer", Name: l.Shortname})
		}
	}
	return list
}
