package lifecycle

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/shared/protocol"
)

// fleet is a stack of launched instances h0, h1... in one layer, which is swept each minute from a Monday's midnight.
type fleet struct {
	*testing.T
	StackView
	now    time.Time
	silent map[string]bool
	usage  protocol.Usage
}

func newFleet(t *testing.T, size int, layer Layer) *fleet {
	layer.ID, layer.Shortname = "l", "web"
	f := &fleet{T: t, now: time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), silent: map[string]bool{}}
	f.StackView = StackView{Stack: Stack{Layers: []Layer{layer}}, Plane: Plane{SweepInterval: time.Minute}, Seen: map[string]time.Time{}, Usage: map[string]protocol.Usage{}}
	for n := range size {
		id := fmt.Sprint("h", n)
		f.Rows = append(f.Rows, Row{Peer: protocol.Peer{ID: id, Hostname: id, LayerIDs: []string{"l"}}, Launched: &LaunchedRow{}})
		f.set(n, Online)
	}
	return f
}

func (f *fleet) set(n int, status Status) *LaunchedRow {
	r := &f.Rows[n]
	r.Peer.Status, r.Since, r.Launched.Status, r.Launched.Want, r.Launched.Unasked = string(status), f.now, status, status.heading(), false
	return r.Launched
}

// run sweeps, lets every request and every ruling on silence take effect at once, and checks the requests as "minute kind host".
func (f *fleet) run(minutes int, want ...string) {
	f.Helper()
	var requests []string
	for minute := 1; minute <= minutes; minute++ {
		f.now = f.now.Add(time.Minute)
		for _, r := range f.Rows {
			if !f.silent[r.Peer.ID] {
				f.Seen[r.Peer.ID], f.Usage[r.Peer.ID] = f.now, f.usage
			}
		}
		look := LookAt(f.StackView, f.now)
		f.Watch = look.Watch
		for n, r := range f.Rows {
			if at := slices.IndexFunc(look.AutoRequests, func(m AutoRequest) bool { return m.InstanceID == r.Peer.ID }); at >= 0 {
				requests = append(requests, fmt.Sprint(minute, " ", look.AutoRequests[at].Kind, " ", r.Peer.ID))
				f.set(n, map[AutoKind]Status{AutoStart: Online, AutoHeal: Online, AutoStop: Stopped}[look.AutoRequests[at].Kind])
			} else if r.status() == Online && heardAt(f.Seen[r.Peer.ID], r.Since, f.now).Before(f.Watch.SilentBefore) {
				f.set(n, ConnectionLost)
			}
		}
	}
	if !slices.Equal(requests, want) {
		f.Errorf("the requests are %q, want %q", strings.Join(requests, ", "), strings.Join(want, ", "))
	}
}

func TestHealingIsOptInForEveryLayer(t *testing.T) {
	f := newFleet(t, 3, Layer{Heal: true})
	f.Stack.Layers = append(f.Stack.Layers, Layer{ID: "db"})
	f.Rows[0].Peer.LayerIDs = []string{"l", "db"}
	f.silent["h0"] = true
	f.run(20)
	f.Stack.Layers[1].Heal = true
	f.run(1, "1 heal h0")
}

func TestHealingIsRateLimited(t *testing.T) {
	f := newFleet(t, 5, Layer{Heal: true})
	f.set(0, Stopped).Unasked, f.set(1, Stopped).Unasked = true, true
	f.set(2, Stopped)
	f.run(10, "1 heal h0", "6 heal h1")
	f.silent["h3"] = true
	f.run(370, "7 heal h3", "14 heal h3", "21 heal h3", "367 heal h3")
}

func TestMassFailureHealsNothing(t *testing.T) {
	f := newFleet(t, 3, Layer{Heal: true})
	f.silent["h0"], f.silent["h1"] = true, true
	f.run(60)
	f = newFleet(t, 3, Layer{Heal: true})
	f.set(0, Stopped).Unasked, f.set(1, Stopped).Unasked = true, true
	f.run(60)
}

func TestComplaint11AnOutageOfTheControlPlaneRestartsNothing(t *testing.T) {
	f := newFleet(t, 3, Layer{Heal: true})
	f.run(10)
	f.set(0, ConnectionLost) // just before the outage, and it may have come back since
	f.now = f.now.Add(time.Hour)
	f.silent = map[string]bool{"h0": true, "h1": true, "h2": true}
	f.run(2)
	f.silent = map[string]bool{"h0": true}
	f.run(4)
	f.silent = nil
	f.run(30)
}

func TestATimeBasedInstanceFollowsItsSchedule(t *testing.T) {
	f := newFleet(t, 3, Layer{})
	for n := range 2 {
		l := f.set(n, Stopped)
		l.Scaling, l.Schedule[time.Monday], l.Schedule[time.Tuesday] = ScalingTimer, 1<<1|1<<2, 1
	}
	f.Rows[1].Launched.Failed = true
	f.run(26*60, "60 start h0", "180 stop h0", "1440 start h0", "1500 stop h0")
}

func TestLoadBasedInstancesFollowTheLayersAverage(t *testing.T) {
	f := newFleet(t, 4, Layer{LoadScaling: LoadScaling{
		Enabled: true,
		Up:      Thresholds{CPU: 80, Memory: -1, Load: -1, Count: 2, WaitMinutes: 3, IgnoreMinutes: 5},
		Down:    Thresholds{CPU: -1, Memory: 20, Load: -1, Count: 1, WaitMinutes: 2, IgnoreMinutes: 4},
	}})
	for n := 1; n < 4; n++ {
		f.set(n, Stopped).Scaling = ScalingLoad
	}
	f.usage = protocol.Usage{CPU: 90, Memory: 10} // both hold, and up wins
	f.run(3)
	f.usage = protocol.Usage{CPU: 80, Memory: 50} // a dip starts the count anew
	f.run(1)
	f.usage = protocol.Usage{CPU: 90, Memory: 10}
	f.run(20, "4 start h1", "4 start h2", "12 start h3")
	f.usage.CPU = 50
	f.run(30, "3 stop h3", "9 stop h2", "15 stop h1")

	f.Rows[0].Launched.Scaling = ScalingLoad // the last one stays
	f.run(30)
}
