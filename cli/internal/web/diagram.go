package web

import (
	"math"
	"strings"

	"muster/shared/operator"
)

// chart lays a lifecycle out on a grid. Where a status is drawn twice, a star marks its place for a host without layers.
type chart struct {
	grid [3][6]string
	// paths are chains of arrows.
	paths []string
	note  string
}

var registeredChart = chart{
	grid: [3][6]string{
		{"deleted", "deregistering", "", "unassigning", "", ""},
		{"registering", "running_setup*", "registered", "assigning", "running_setup", "online"},
		{"", "setup_failed*", "connection_lost*", "", "setup_failed", "connection_lost"},
	},
	paths: []string{
		"registering running_setup* registered assigning running_setup online unassigning registered deregistering deleted",
		"running_setup* setup_failed* running_setup*", "running_setup setup_failed running_setup",
		"registered connection_lost* registered", "online connection_lost online",
	},
	note: "A host can be unassigned once it has layers, and deregistered at any time.",
}

var launchedChart = chart{
	grid: [3][6]string{
		{"stop_failed", "stopping", "", "", "shutting_down", "rebooting"},
		{"stopped", "requested", "pending", "booting", "running_setup", "online"},
		{"terminating", "terminated", "deleted", "start_failed", "setup_failed", "connection_lost"},
	},
	paths: []string{
		"stopped requested pending booting running_setup online shutting_down stopping stopped terminating terminated deleted",
		"stopping stop_failed", "booting start_failed", "pending start_failed", "running_setup setup_failed running_setup",
		"online connection_lost online", "online rebooting online",
	},
	note: "A machine can be stopped at any step on its way up.",
}

const cellWidth, cellHeight, boxWidth, boxHeight = 150, 60, 122, 28

type box struct {
	X, Y   int // of its centre
	Status string
	Here   bool
}

type arrow struct{ X1, Y1, X2, Y2 int }

type diagram struct {
	Boxes  []box
	Arrows []arrow
	Note   string
}

func diagramOf(i operator.Instance) diagram {
	c := registeredChart
	if i.Ec2 != nil {
		c = launchedChart
	}
	places := map[string]box{}
	for row, names := range c.grid {
		for column, name := range names {
			places[name] = box{X: column*cellWidth + boxWidth/2, Y: row*cellHeight + boxHeight/2, Status: strings.TrimSuffix(name, "*")}
		}
	}
	here := i.Status
	if _, twice := places[here+"*"]; twice && len(i.LayerIds) == 0 {
		here += "*"
	}
	d := diagram{Note: c.note}
	for _, names := range c.grid {
		for _, name := range names {
			if b := places[name]; name != "" {
				b.Here = name == here
				d.Boxes = append(d.Boxes, b)
			}
		}
	}
	for _, path := range c.paths {
		names := strings.Fields(path)
		for n := 1; n < len(names); n++ {
			d.Arrows = append(d.Arrows, between(places[names[n-1]], places[names[n]]))
		}
	}
	return d
}

// between joins two boxes, stopping a little short of each.
func between(from, to box) arrow {
	dx, dy := float64(to.X-from.X), float64(to.Y-from.Y)
	inside := math.Min((boxWidth/2+3)/math.Abs(dx), (boxHeight/2+3)/math.Abs(dy))
	x, y := int(dx*inside), int(dy*inside)
	return arrow{from.X + x, from.Y + y, to.X - x, to.Y - y}
}
