package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"muster/shared/operator"
	"muster/tools/bench/rig"
	"muster/tools/bench/target"
)

// stack has layerSize hosts in the layer app, among them the real peers, and the rest in web. Those that join go into app.
type stack struct {
	*rig.Server
	rig.Stack
	peers []*peer
	// hosts are as of the last join.
	hosts []operator.InstanceSummary
}

// measure returns what a join costs the peer of each recipe: the median of the bytes and of the files, and the
// mean of the CPU, which the kernel counts in hundredths of a second.
func measure(server *rig.Server, size int, recipes []string, joins int) (costs []cost, err error) {
	s, roots := stack{Server: server}, filepath.Join(server.Dir, "peers")
	file := fmt.Sprintf("json: {roots: %q}\nlayers:\n  web: %s\n  app: {setup: [fleet::setup]}\n  pool: {configure: [fleet::layer]}\n", roots, rig.SwarmLayer)
	for _, recipe := range recipes {
		file += fmt.Sprintf("  %s: {configure: [fleet::%[1]s]}\n", recipe)
	}
	if s.Stack, err = s.Apply("peers", rig.Cookbooks, file, size+joins); err != nil {
		return nil, err
	}
	for _, recipe := range recipes {
		p, err := startPeer(server, s.Token, recipe, filepath.Join(roots, recipe))
		if err != nil {
			return nil, err
		}
		s.peers = append(s.peers, p)
	}
	if err := s.grow(size-len(recipes), layerSize-len(recipes)); err != nil {
		return nil, err
	}
	samples := make([][]cost, len(recipes))
	for range joins {
		for _, p := range s.peers {
			if err := p.begin(); err != nil {
				return nil, err
			}
		}
		if err := s.grow(1, 1); err != nil {
			return nil, err
		}
		for n, p := range s.peers {
			c, err := p.end()
			if err != nil {
				return nil, err
			}
			samples[n] = append(samples[n], c)
		}
	}
	for _, all := range samples {
		var bytes, files []float64
		var cpu float64
		for _, c := range all {
			bytes, files, cpu = append(bytes, c.bytes), append(files, c.files), cpu+c.cpu
		}
		costs = append(costs, cost{bytes: target.Median(bytes), files: target.Median(files), cpu: cpu / float64(joins)})
	}
	return costs, nil
}

// grow adds simulated hosts, some of them to app. It returns once every host has run a Configure that saw them.
func (s *stack) grow(count, toApp int) (err error) {
	first := max(len(s.hosts), len(s.peers))
	if _, err := s.Swarm(s.Stack, first, count); err != nil {
		return err
	}
	if s.hosts, err = s.Settle(s.Stack, first+count, "registered", "online"); err != nil {
		return err
	}
	layers := map[string][]string{}
	for _, i := range s.hosts {
		switch {
		case i.Status == "online":
		case slices.ContainsFunc(s.peers, func(p *peer) bool { return p.name == i.Hostname }):
			layers[i.InstanceId] = []string{s.Layers["app"], s.Layers[i.Hostname]}
		case toApp > 0:
			layers[i.InstanceId], toApp = []string{s.Layers["app"], s.Layers["pool"]}, toApp-1
		default:
			layers[i.InstanceId] = []string{s.Layers["web"]}
		}
	}
	if err := s.Assign(layers); err != nil {
		return err
	}
	if s.hosts, err = s.Settle(s.Stack, first+count, "online"); err != nil {
		return err
	}
	for _, p := range s.peers {
		if err := p.check(s.hosts, s.Layers["app"]); err != nil {
			return err
		}
	}
	return nil
}
