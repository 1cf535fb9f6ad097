package stackdata

import (
	"slices"

	"muster/shared/protocol"
)

func ofType(run protocol.Run, name string) []protocol.Layer {
	return slices.DeleteFunc(slices.Clone(run.Layers), func(l protocol.Layer) bool { return l.Type != name })
}

func inAny(peer protocol.Peer, layers []protocol.Layer) bool {
	return slices.ContainsFunc(layers, func(l protocol.Layer) bool { return slices.Contains(peer.LayerIDs, l.ID) })
}

// online returns the online instances of some layers, in order of hostname.
func online(run protocol.Run, layers []protocol.Layer) (peers []protocol.Peer) {
	for _, peer := range run.Peers {
		if peer.Status == "online" && inAny(peer, layers) {
			peers = append(peers, peer)
		}
	}
	return peers
}

// typeNames returns the types of those layers that run built-in recipes under another short name. OpsWorks named
// a built-in layer after its type, and AWS's recipes look for it by that name, so the node lists it under both.
func typeNames(run protocol.Run, layers []protocol.Layer) (names []string) {
	for _, layer := range layers {
		taken := slices.ContainsFunc(run.Layers, func(l protocol.Layer) bool { return l.Shortname == layer.Type })
		if layer.BuiltIn && !taken && !slices.Contains(names, layer.Type) {
			names = append(names, layer.Type)
		}
	}
	return names
}

// computed is what OpsWorks worked out for the recipes of the layer types that the stack has.
func computed(run protocol.Run) object {
	trees := object{}
	if len(ofType(run, "lb")) > 0 {
		trees["haproxy"] = haproxy(run)
	}
	if len(ofType(run, "db-master")) > 0 {
		clients := []string{}
		for _, peer := range online(run, run.Layers) {
			clients = append(clients, peer.PrivateIP)
		}
		trees["mysql"] = object{"clients": clients}
	}
	return trees
}

// haproxy has, for each type of app, the apps and the online servers.
func haproxy(run protocol.Run) object {
	tree := object{}
	for appType, layerType := range map[string]string{"rails": "rails-app", "php": "php-app", "nodejs": "nodejs-app", "java": "java-app", "static": "web"} {
		backends, apps := []object{}, object{}
		for _, peer := range online(run, ofType(run, layerType)) {
			backends = append(backends, object{"name": peer.Hostname, "ip": peer.PrivateIP, "backends": weight(peer)})
		}
		for _, app := range run.Apps {
			if app.Type == appType {
				apps[app.Shortname] = object{"domains": domains(app), "mounted_at": nil}
			}
		}
		tree[appType+"_backends"], tree[appType+"_applications"] = backends, apps
	}
	return tree
}

// weight is an instance's share of a balancer's traffic.
func weight(peer protocol.Peer) int { return max(peer.CPUs, 1) }
