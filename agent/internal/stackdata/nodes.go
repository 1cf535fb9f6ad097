package stackdata

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"muster/agent/internal/search"
	"muster/shared/protocol"
)

// sharedFacts are those that a peer may say of itself.
var sharedFacts = []string{"fqdn", "domain", "machinename", "os", "platform", "platform_family", "platform_version"}

// Nodes has a document for each instance in node[:opsworks][:layers], in order of hostname. Its Head is an object of what the
// server says of it, which nothing that it saved can replace, and its Text is its protocol.SharedNode from saved, which is by instance ID.
func (d Data) Nodes(repo protocol.ChefRepo, saved map[string]json.RawMessage, log io.Writer) []search.Document {
	heads, layers := d.listedInstances()
	ids := map[string]string{}
	for _, peer := range d.run.Peers {
		if peer.Status == "online" {
			ids[peer.Hostname] = peer.ID
		}
	}
	documents, runLists := []search.Document{}, map[string]object{}
	for _, hostname := range slices.Sorted(maps.Keys(heads)) {
		head, text := heads[hostname], saved[ids[hostname]]
		summary, _ := protocol.Summary(text) // a host may have saved nothing
		if summary.Withheld != "" {
			fmt.Fprintf(log, "WARN: search does not see the saved attributes of %s: %s\n", hostname, summary.Withheld)
		}
		var facts object
		if summary.Facts != nil {
			facts, _ = search.Decode(summary.Facts).(object)
		}
		environment, _ := facts["chef_environment"].(string)
		environment = cmp.Or(environment, repo.Environment, "_default")
		key := environment + " " + strings.Join(layers[hostname], " ")
		if runLists[key] == nil {
			runLists[key] = d.runListFields(repo, layers[hostname], environment)
		}
		merge(head, runLists[key])
		head["name"], head["hostname"], head["ipaddress"] = hostname, hostname, head["private_ip"]
		addFacts(head, facts)
		document := search.Document{Head: head, Text: text}
		if text != nil {
			document.Body = func() object { return savedAttributes(text, head) }
		}
		documents = append(documents, document)
	}
	return documents
}

// listedInstances returns each host's first entry, and its layers. Custom JSON may have changed those.
func (d Data) listedInstances() (entries map[string]object, layers map[string][]string) {
	entries, layers = map[string]object{}, map[string][]string{}
	for layer := range d.Attributes.At("opsworks", "layers").All() {
		var instances object
		if slices.ContainsFunc(d.Later, func(path []string) bool { return path[2] == layer }) {
			instances = d.Instances(layer)
		} else {
			text, _ := json.Marshal(d.Attributes.At("opsworks", "layers", layer, "instances")) // it came from JSON
			instances, _ = search.Decode(text).(object)
		}
		for hostname, entry := range instances {
			if fields, ok := entry.(object); ok {
				if layers[hostname] = append(layers[hostname], layer); entries[hostname] == nil {
					entries[hostname] = fields
				}
			}
		}
	}
	return entries, layers
}

func addFacts(head, facts object) {
	for _, name := range sharedFacts {
		if facts[name] != nil {
			head[name] = facts[name]
		}
	}
	if included, ok := facts["recipes"].([]any); ok {
		recipes, _ := head["recipes"].([]string)
		recipes = slices.Clone(recipes)
		for _, name := range included {
			recipes = appendNew(recipes, fmt.Sprint(name))
		}
		head["recipes"] = recipes
	}
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// runListFields are what a Chef Server would index of the run list of a host in these layers.
func (d Data) runListFields(repo protocol.ChefRepo, layers []string, environment string) object {
	runList, role, recipe, roles, recipes, expanded := []string{}, []string{}, []string{}, []string{}, []string{}, []string{}
	var expand func(entries []string)
	expand = func(entries []string) {
		for _, entry := range entries {
			switch name, isRole := nameOf(entry); {
			case !isRole && strings.Contains(name, "::"):
				recipes, expanded = appendNew(recipes, name), appendNew(expanded, name)
			case !isRole:
				recipes, expanded = appendNew(recipes, name, name+"::default"), appendNew(expanded, name+"::default")
			case !slices.Contains(roles, name):
				roles = append(roles, name)
				inner, ok := repo.Roles[name].EnvRunLists[environment]
				if !ok {
					inner = repo.Roles[name].RunList
				}
				expand(inner)
			}
		}
	}
	// As under OpsWorks, a layer counts as a role, unless the chef-repo has a role of its name.
	standIns := slices.DeleteFunc(slices.Clone(layers), func(name string) bool { _, isRole := repo.Roles[name]; return isRole })
	for _, short := range layers {
		for _, layer := range d.run.Layers {
			if layer.Shortname != short {
				continue
			}
			expand(layer.RunList)
			for _, entry := range layer.RunList {
				if name, isRole := nameOf(entry); isRole {
					role, runList = appendNew(role, name), appendNew(runList, "role["+name+"]")
				} else {
					recipe, runList = appendNew(recipe, name), appendNew(runList, "recipe["+name+"]")
				}
			}
		}
	}
	return object{
		"layers": layers, "chef_environment": environment, "run_list": runList, "expanded_run_list": expanded,
		"role": appendNew(list(standIns), role...), "roles": appendNew(list(standIns), roles...), "recipe": recipe, "recipes": recipes,
	}
}

// nameOf reads an entry of a run list, which the server has checked.
func nameOf(entry string) (name string, isRole bool) {
	name, isRole = strings.CutPrefix(strings.TrimSuffix(entry, "]"), "role[")
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "recipe["), "@")
	return name, isRole
}

// savedAttributes merges the levels of a protocol.SharedNode, and leaves out what the head replaces.
func savedAttributes(text []byte, head object) object {
	node, _ := search.Decode(text).(object)
	levels, _ := node["levels"].(object)
	merged, _ := over(over(levels["default"], node["normal"]), levels["override"]).(object)
	maps.DeleteFunc(merged, func(key string, _ any) bool { return head[key] != nil })
	return merged
}

// over merges as Chef does between levels: objects by key, and null hides nothing.
func over(weaker, stronger any) any {
	base, isObject := weaker.(object)
	above, bothAre := stronger.(object)
	switch {
	case stronger == nil:
		return weaker
	case !isObject || !bothAre:
		return stronger
	}
	for key, value := range above {
		base[key] = over(base[key], value)
	}
	return base
}
