// Package stackdata describes a stack to recipes in both of OpsWorks' shapes: the aws_opsworks_* data
// bags of Chef 12, and node[:opsworks] of Chef 11.10. Every run gets both, whatever its dialect.
package stackdata

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"muster/shared/ordered"
	"muster/shared/protocol"
)

type object = map[string]any

// Data is what one run's recipes are told.
type Data struct {
	// Attributes is the JSON for the node's normal level.
	Attributes *ordered.Object
	// Fallback is the JSON for the level below every cookbook's defaults.
	Fallback *ordered.Object
	// Later has the paths in Attributes at which an empty object stands for what Instances returns. Each has a layer's name as its third key.
	Later [][]string

	run protocol.Run
	// bags has each item as an object or an *ordered.Object. It lacks the instances.
	bags map[string]map[string]any
}

// Peers returns the stack's instances by hostname, with self in place of its own entry.
func Peers(roster []protocol.Peer, self protocol.Peer) []protocol.Peer {
	peers := slices.DeleteFunc(slices.Clone(roster), func(p protocol.Peer) bool {
		return p.ID == self.ID || strings.EqualFold(p.Hostname, self.Hostname)
	})
	peers = append(peers, self)
	slices.SortFunc(peers, func(a, b protocol.Peer) int { return strings.Compare(a.Hostname, b.Hostname) })
	return peers
}

// Build describes a run whose Peers are complete. builtIn says that the run loads AWS's built-in cookbooks.
func Build(run protocol.Run, agentVersion string, builtIn bool) (Data, error) {
	data, err := BuildLazily(run, agentVersion, builtIn)
	for _, path := range data.Later {
		instances, _ := ordered.From(data.Instances(path[2])) // it is made of strings and numbers
		data.Attributes.At(path...).Merge(instances)
	}
	data.Later = nil
	return data, err
}

// BuildLazily is Build without the layers' instances, which most runs never read.
func BuildLazily(run protocol.Run, agentVersion string, builtIn bool) (data Data, err error) {
	run.Type = activity(run)
	data.run = run
	var custom *ordered.Object
	if len(run.CustomJSON) > 0 {
		if custom, err = ordered.Parse(run.CustomJSON); err != nil {
			return data, fmt.Errorf("reading the custom JSON: %w", err)
		}
	}
	data.bags = stackBags(run)
	if err := data.addCustomBags(custom); err != nil {
		return data, err
	}
	if data.Attributes, err = ordered.From(attributes(run, agentVersion, custom)); err != nil {
		return data, err
	}
	var later [][]string
	for name := range data.Attributes.At("opsworks", "layers").All() {
		path := []string{"opsworks", "layers", name, "instances"}
		if _, given := custom.At(path[:3]...).Get("instances"); given {
			instances, _ := ordered.From(data.Instances(name)) // as above
			data.Attributes.At(path...).Merge(instances)
		} else {
			later = append(later, path)
		}
	}
	data.Attributes.Merge(custom)
	data.Later = slices.DeleteFunc(later, func(path []string) bool { return data.Attributes.At(path...) == nil })
	data.Fallback, err = ordered.From(fallback(run, builtIn))
	return data, err
}

// activity is the run's type as recipes know it. They take a converge for a Setup that deploys no app.
func activity(run protocol.Run) protocol.CommandType {
	if run.Type == protocol.Converge {
		return protocol.Setup
	}
	return run.Type
}

// merge adds more to base.
func merge(base, more object) object {
	maps.Copy(base, more)
	return base
}

func shortnames(run protocol.Run, peer protocol.Peer) []string {
	names := []string{}
	for _, layer := range LayersOf(run, peer) {
		names = append(names, layer.Shortname)
	}
	return names
}

// LayersOf returns an instance's layers, in the order in which they were assigned.
func LayersOf(run protocol.Run, peer protocol.Peer) []protocol.Layer {
	var layers []protocol.Layer
	for _, id := range peer.LayerIDs {
		if i := slices.IndexFunc(run.Layers, func(l protocol.Layer) bool { return l.ID == id }); i >= 0 {
			layers = append(layers, run.Layers[i])
		}
	}
	return layers
}

// orNull gives JSON's null for a missing value: in Ruby an empty string is true.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func list(items []string) []string { return append([]string{}, items...) }

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05-07:00") }
