package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"muster/shared/chefrepo"
	"muster/shared/ordered"
)

var notInShortname = regexp.MustCompile(`[^a-z0-9_-]+`)

func (c *repoConversion) layersOf(nodes []chefNode) mapping {
	groups := grouped(nodes, func(n chefNode) string {
		var items []string
		for _, entry := range n.RunList {
			item := chefrepo.ParseItem(entry)
			if !item.IsRole && item.Version == "" {
				entry = strings.TrimSuffix(item.Name, "::default")
			}
			items = append(items, entry)
		}
		return strings.Join(items, "\n")
	})
	layers, taken := newMapping(), map[string]bool{}
	shortestFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "\n"), strings.Count(b, "\n")), cmp.Compare(a, b))
	}
	for _, key := range slices.SortedFunc(maps.Keys(groups), shortestFirst) {
		list, members := strings.Split(key, "\n"), groups[key]
		name := layerName(list, taken)
		about, layer := "layer "+name, newMapping()
		// Configure takes the place of chef-client's timer: the list runs again whenever a search would find other hosts.
		layer.set("setup", list)
		layer.set("configure", list)
		for _, entry := range list {
			if item := chefrepo.ParseItem(entry); item.IsRole && members[0].PolicyName == "" && !slices.Contains(slices.Collect(maps.Keys(c.repo.Roles)), item.Name) {
				c.note(about, "%s has no file; `knife download roles` fetches it", entry)
			}
		}
		if ours := grouped(members, func(n chefNode) string { return n.Environment })[c.Environment]; ours != nil {
			c.sharedAttributes(layer, about, ours)
			c.note(about, "register these hosts, and assign them to it: %s", names(ours))
		}
		layers.put(name, layer.node)
	}
	return layers
}

// layerName takes the last role, or else the last recipe, as that is usually what sets a host apart.
func layerName(list []string, taken map[string]bool) string {
	var words []string
	for _, roles := range []bool{true, false} {
		for _, entry := range slices.Backward(list) {
			if item := chefrepo.ParseItem(entry); item.IsRole == roles {
				words = append(words, cmp.Or(strings.Trim(notInShortname.ReplaceAllString(strings.ToLower(item.Name), "-"), "-"), "layer"))
			}
		}
	}
	name := words[0]
	if last := chefrepo.ParseItem(list[len(list)-1]); taken[name] && len(words) > 1 && !last.IsRole {
		name += "-" + strings.Trim(notInShortname.ReplaceAllString(strings.ToLower(last.Name), "-"), "-")
	}
	for n, stem := 2, name; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	taken[name] = true
	return name
}

// sharedAttributes gives a layer the normal attributes on which all its nodes agree, and names the others.
func (c *repoConversion) sharedAttributes(layer mapping, about string, nodes []chefNode) {
	normals := make([]*ordered.Object, len(nodes))
	for n, node := range nodes {
		normals[n], _ = ordered.Parse(node.Normal) // a node may have none
	}
	shared, differing := agreed(normals, "")
	if tags, _ := shared.Get("tags"); tags != nil && jsonText(tags) == "[]" {
		shared.DeleteFunc(func(key string, _ any) bool { return key == "tags" })
	}
	if len(differing) > 0 {
		c.note(about, "not carried over, as its nodes differ in them: the normal attributes %s", strings.Join(differing, ", "))
	}
	if shared.Len() > 0 {
		c.customJSON(layer, about, item{"CustomJson": jsonText(shared)})
		c.note(about, "its json has the nodes' normal attributes; move any password there to `secrets:`")
	}
}

func jsonText(value any) string {
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}

// agreed returns the members that are equal in all the objects, and the paths of the rest.
func agreed(objects []*ordered.Object, path string) (shared *ordered.Object, differing []string) {
	shared, seen := &ordered.Object{}, map[string]bool{}
	for _, object := range objects {
		for key, value := range object.All() {
			if seen[key] {
				continue
			}
			seen[key] = true
			var inner []*ordered.Object
			equal := true
			for _, other := range objects {
				theirs, given := other.Get(key)
				inner, equal = append(inner, other.At(key)), equal && given && jsonText(theirs) == jsonText(value)
			}
			switch {
			case equal:
				shared.Set(key, value)
			case slices.Contains(inner, nil):
				differing = append(differing, path+key)
			default:
				common, rest := agreed(inner, path+key+".")
				if differing = append(differing, rest...); common.Len() > 0 {
					shared.Set(key, common)
				}
			}
		}
	}
	return shared, differing
}
