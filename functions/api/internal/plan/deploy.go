package plan

import (
	"slices"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
)

// Deploy has what decides which instances an app's deployment reaches, and in which order.
type Deploy struct {
	Deployment    lifecycle.Deployment
	Stack         lifecycle.Stack
	Configuration lifecycle.Configuration
	AppType       string
	Pins          lifecycle.Pins
	Rows          []lifecycle.Row
}

// Layers returns the IDs of the layers that have Deploy recipes, or none if the deployment installs nothing.
func (d Deploy) Layers() (ids []string) {
	for _, l := range d.Stack.Layers {
		if d.Deployment.Deploys() && d.Configuration.Layers[l.ID].Deploys() {
			ids = append(ids, l.ID)
		}
	}
	return ids
}

// Strayed returns the online instances that a failed deploy left on another release than the pinned one.
func (d Deploy) Strayed() (ids []string) {
	for _, row := range d.Rows {
		if _, found := slices.BinarySearch(d.Pins.Strayed, row.Peer.ID); found && row.Peer.Status == string(lifecycle.Online) {
			ids = append(ids, row.Peer.ID)
		}
	}
	return ids
}

// Order sorts the chosen instances. The first one migrates, so those whose layer's type fits the app
// come first, and those without Deploy recipes come last.
func (d Deploy) Order(chosen []string) ([]string, error) {
	deploying := d.Layers()
	serving := slices.DeleteFunc(slices.Clone(deploying), func(id string) bool {
		return definition.TypeOf(d.Configuration.Layers[id]).App != d.AppType
	})
	chosen = slices.Sorted(slices.Values(chosen))
	var fitting, others, idle []string
	for _, row := range d.Rows {
		switch _, found := slices.BinarySearch(chosen, row.Peer.ID); {
		case found && row.InAny(serving):
			fitting = append(fitting, row.Peer.ID)
		case found && row.InAny(deploying):
			others = append(others, row.Peer.ID)
		case found:
			idle = append(idle, row.Peer.ID)
		}
	}
	switch working := len(fitting) + len(others); {
	case d.Deployment.Migrate && working == 0:
		return nil, refuse.Invalid("none of the instances is in a layer with Deploy recipes, so none can run the migration")
	case working+len(idle) == 0:
		return nil, refuse.Invalid("the instances have left the stack %s", d.Stack.Name)
	}
	return slices.Concat(fitting, others, idle), nil
}

// StillRunning leaves out the instances that are gone, or that get the pinned release with their next Setup.
func StillRunning(ids []string, rows []lifecycle.Row) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return !slices.ContainsFunc(rows, func(row lifecycle.Row) bool {
			return row.Peer.ID == id && slices.Contains([]lifecycle.Status{lifecycle.Online, lifecycle.ConnectionLost, lifecycle.Rebooting}, lifecycle.Status(row.Peer.Status))
		})
	})
}
