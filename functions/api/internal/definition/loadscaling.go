package definition

import (
	"cmp"
	"fmt"

	"muster/shared/lifecycle"
	"muster/shared/operator"
)

// defaultLoadScaling is that of a layer which has never had any.
var defaultLoadScaling = lifecycle.LoadScaling{
	Up:   lifecycle.Thresholds{CPU: 80, Memory: -1, Load: -1, Count: 1, WaitMinutes: 5, IgnoreMinutes: 5},
	Down: lifecycle.Thresholds{CPU: 30, Memory: -1, Load: -1, Count: 1, WaitMinutes: 10, IgnoreMinutes: 10},
}

func LoadScalingOf(l lifecycle.Layer) lifecycle.LoadScaling {
	return cmp.Or(l.LoadScaling, defaultLoadScaling)
}

func overlayLoadScaling(l lifecycle.Layer, given operator.LoadScaling) lifecycle.LoadScaling {
	overlay := func(t lifecycle.Thresholds, given operator.AutoScalingThresholds) lifecycle.Thresholds {
		return lifecycle.Thresholds{
			CPU: *cmp.Or(given.CpuThreshold, &t.CPU), Memory: *cmp.Or(given.MemoryThreshold, &t.Memory), Load: *cmp.Or(given.LoadThreshold, &t.Load),
			MemoryGiven: t.MemoryGiven || given.MemoryThreshold != nil, LoadGiven: t.LoadGiven || given.LoadThreshold != nil,
			Count:       *cmp.Or(given.InstanceCount, &t.Count),
			WaitMinutes: *cmp.Or(given.ThresholdsWaitTime, &t.WaitMinutes), IgnoreMinutes: *cmp.Or(given.IgnoreMetricsTime, &t.IgnoreMinutes),
		}
	}
	s := LoadScalingOf(l)
	return lifecycle.LoadScaling{Enabled: *cmp.Or(given.Enable, &s.Enabled), Up: overlay(s.Up, given.UpScaling), Down: overlay(s.Down, given.DownScaling)}
}

func (p *Problems) checkLoadScaling(l lifecycle.Layer) {
	s, place := LoadScalingOf(l), "layers."+l.Shortname+".load-scaling."
	for n, t := range []lifecycle.Thresholds{s.Up, s.Down} {
		place := place + []string{"up", "down"}[n]
		for n, value := range []float64{t.CPU, t.Memory, t.Load} {
			if most := []float64{100, 100, 10_000}[n]; value != -1 && (value < 0 || value > most) {
				p.Add("%s.%s is %g; give 0 to %g, or -1 for off", place, figureNames[n], value, most)
			}
		}
		if t.Count < 1 || min(t.WaitMinutes, t.IgnoreMinutes) < 1 || max(t.WaitMinutes, t.IgnoreMinutes) > 100 {
			p.Add("%s needs a count of 1 or more, and a wait and a pause of 1 to 100 minutes", place)
		}
	}
	for n, pair := range [][2]float64{{s.Up.CPU, s.Down.CPU}, {s.Up.Memory, s.Down.Memory}, {s.Up.Load, s.Down.Load}} {
		if s.Enabled && pair[0] >= 0 && pair[1] > pair[0] {
			p.Add("%sdown.%s is %g, above the %g of up, so the layer would never rest; lower it", place, figureNames[n], pair[1], pair[0])
		}
	}
}

var figureNames = []string{"cpu", "memory", "load"}

func (f Fields) addLoadScaling(s lifecycle.LoadScaling) {
	if !s.Enabled && cmp.Or(s, defaultLoadScaling) != defaultLoadScaling {
		f["load-scaling"] = "off, with thresholds that were set through the API"
	}
	for name, t := range map[string]lifecycle.Thresholds{"load-scaling.up": s.Up, "load-scaling.down": s.Down} {
		if !s.Enabled {
			continue
		}
		f[name+".count"], f[name+".wait"], f[name+".pause"] = fmt.Sprint(t.Count), fmt.Sprint(t.WaitMinutes, "m"), fmt.Sprint(t.IgnoreMinutes, "m")
		for n, value := range []float64{t.CPU, t.Memory, t.Load} {
			if value >= 0 {
				f[name+"."+figureNames[n]] = fmt.Sprint(value)
			}
		}
	}
}
