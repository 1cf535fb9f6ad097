package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"muster/shared/protocol"
)

// Schedule has, for each time.Weekday, a bit for each hour in UTC at which an instance runs.
type Schedule [7]uint32

func (s Schedule) on(at time.Time) bool { return s[at.UTC().Weekday()]>>at.UTC().Hour()&1 == 1 }

// SetSchedule accepts a launched instance's hours. The next sweep acts on them.
func SetSchedule(i Instance, schedule Schedule, now time.Time) Step {
	s := begin(i, now)
	s.Instance.Launched.Schedule, s.changed = schedule, schedule != i.Launched.Schedule
	return *s
}

// resting reports whether scaling may start the instance. One that failed to start is not tried again and again.
func (l LaunchedRow) resting() bool {
	return l.Status == Stopped && !l.Failed && l.Want != WantDeleted && (l.Want == WantStopped || l.Unasked)
}

// Due reports whether the instance's schedule starts it, or stops it, at this time.
func (l LaunchedRow) Due(now time.Time) (start, stop bool) {
	timed, on := l.Scaling == ScalingTimer, l.Schedule.on(now)
	return timed && on && l.resting(), timed && !on && l.Want == WantRunning
}

func (l *Look) followSchedules(v StackView, now time.Time) {
	for _, r := range v.Rows {
		if r.Launched == nil {
			continue
		}
		if start, stop := r.Launched.Due(now); start {
			l.AutoRequests = append(l.AutoRequests, r.autoRequest(AutoStart, "its schedule says on"))
		} else if stop {
			l.AutoRequests = append(l.AutoRequests, r.autoRequest(AutoStop, "its schedule says off"))
		}
	}
}

// LoadScaling starts and stops a layer's load-based instances.
type LoadScaling struct {
	Enabled bool       `json:"enabled"`
	Up      Thresholds `json:"up"`
	Down    Thresholds `json:"down"`
}

// Thresholds say when to scale in one direction. Any one is enough, and a negative one is off.
type Thresholds struct {
	CPU    float64 `json:"cpu"`
	Memory float64 `json:"memory"`
	Load   float64 `json:"load"`
	// MemoryGiven and LoadGiven tell a threshold that was switched off from one that was never set, which replies leave out.
	MemoryGiven bool `json:"memory_given,omitempty"`
	LoadGiven   bool `json:"load_given,omitempty"`
	// Count instances start or stop once a threshold has been passed for WaitMinutes. Then none does for IgnoreMinutes.
	Count         int `json:"count"`
	WaitMinutes   int `json:"wait_minutes"`
	IgnoreMinutes int `json:"ignore_minutes"`
}

// passed describes the first figure that is above its threshold or, if above is false, below it. It returns "" if none is.
func (t Thresholds) passed(u protocol.Usage, above bool) string {
	for _, f := range []struct {
		name         string
		value, limit float64
	}{{"cpu", u.CPU, t.CPU}, {"memory", u.Memory, t.Memory}, {"load", u.Load, t.Load}} {
		if f.limit >= 0 && f.value != f.limit && f.value > f.limit == above {
			return fmt.Sprintf("%s is %.1f, %s %g", f.name, f.value, map[bool]string{true: "above", false: "below"}[above], f.limit)
		}
	}
	return ""
}

// Trend is what the sweeps remember of a layer's load.
type Trend struct {
	// Towards is the kind of request that the figures have called for since Since, if any.
	Towards     AutoKind  `json:"towards,omitempty"`
	Since       time.Time `json:"since,omitzero"`
	IgnoreUntil time.Time `json:"ignore_until,omitzero"`
}

func (l *Look) followLoad(v StackView, now time.Time) {
	trends := map[string]Trend{}
	for _, layer := range v.Stack.Layers {
		if layer.LoadScaling.Enabled {
			rows := slices.DeleteFunc(slices.Clone(v.Rows), func(r Row) bool { return !slices.Contains(r.Peer.LayerIDs, layer.ID) })
			trends[layer.ID] = l.scale(v, layer, rows, now)
		}
	}
	l.Watch.Trends = trends
}

// scale returns the layer's next trend. Without figures, or in an alarm, it does nothing and starts to count anew.
func (l *Look) scale(v StackView, layer Layer, rows []Row, now time.Time) Trend {
	trend := v.Watch.Trends[layer.ID]
	usage, known := averageUsage(v, rows, now)
	if !known || l.Watch.Alarm != "" || now.Before(trend.IgnoreUntil) {
		return Trend{IgnoreUntil: trend.IgnoreUntil}
	}
	kind, rule := AutoStart, layer.LoadScaling.Up
	why := rule.passed(usage, true)
	if why == "" {
		kind, rule = AutoStop, layer.LoadScaling.Down
		if why = rule.passed(usage, false); why == "" {
			return Trend{}
		}
	}
	if trend.Towards != kind || l.Watch.UpSince.After(trend.Since) {
		trend = Trend{Towards: kind, Since: now}
	}
	if now.Sub(trend.Since) < time.Duration(rule.WaitMinutes)*time.Minute {
		return trend
	}
	chosen := candidates(rows, kind)
	for _, r := range chosen[:min(len(chosen), rule.Count)] {
		l.AutoRequests = append(l.AutoRequests, r.autoRequest(kind, "the layer "+layer.Shortname+" scales, as its "+why))
		trend = Trend{IgnoreUntil: now.Add(time.Duration(rule.IgnoreMinutes) * time.Minute)}
	}
	return trend
}

// averageUsage is over the online instances, of any kind, whose figures are recent.
func averageUsage(v StackView, rows []Row, now time.Time) (sum protocol.Usage, known bool) {
	count := 0.0
	for _, r := range rows {
		u, ok := v.Usage[r.Peer.ID]
		if ok && r.status() == Online && now.Sub(v.Seen[r.Peer.ID]) <= 3*seconds(v.Stack.Settings.Filled().Heartbeat) {
			sum, count = protocol.Usage{CPU: sum.CPU + u.CPU, Memory: sum.Memory + u.Memory, Load: sum.Load + u.Load}, count+1
		}
	}
	return protocol.Usage{CPU: sum.CPU / count, Memory: sum.Memory / count, Load: sum.Load / count}, count > 0
}

// candidates lists the instances that may be started, in order of hostname, or stopped, in the reverse.
// One instance always stays online, or no figures would come.
func candidates(rows []Row, kind AutoKind) (chosen []Row) {
	online := 0
	for _, r := range rows {
		if r.status() == Online {
			online++
		}
		if i := r.Launched; i != nil && i.Scaling == ScalingLoad &&
			(kind == AutoStart && i.resting() || kind == AutoStop && i.Status == Online && i.Want == WantRunning) {
			chosen = append(chosen, r)
		}
	}
	if kind == AutoStop {
		slices.Reverse(chosen)
		return chosen[:min(len(chosen), online-1)]
	}
	return chosen
}
