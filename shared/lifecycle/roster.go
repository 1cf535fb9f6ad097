package lifecycle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/events"
	"muster/shared/protocol"
)

// Peers lists the rows' instances as a roster does: in order of hostname.
func Peers(rows []Row) []protocol.Peer {
	peers := make([]protocol.Peer, len(rows))
	for n, r := range rows {
		peers[n] = r.Peer
	}
	slices.SortFunc(peers, func(a, b protocol.Peer) int { return cmp.Compare(a.Hostname, b.Hostname) })
	return peers
}

// member sums up the parts of a peer whose change needs a new roster. It includes Arrivals,
// so that an instance that leaves and returns between two looks counts as a change.
func member(p protocol.Peer) string {
	return fmt.Sprintln(p.ID, p.Arrivals, p.PrivateIP, p.PublicIP)
}

// Membership is a digest of the online instances, or "" if there are none.
func Membership(rows []Row) string {
	var members []string
	for _, r := range rows {
		if r.status() == Online {
			members = append(members, member(r.Peer))
		}
	}
	if len(members) == 0 {
		return ""
	}
	slices.Sort(members)
	sum := sha256.Sum256([]byte(strings.Join(members, "")))
	return hex.EncodeToString(sum[:])
}

// difference is how the online instances differ from the last roster's.
type difference struct {
	arrived, left, moved []string
	firstArrival         time.Time
	online               int
	settingUp            bool
}

func compare(previous []protocol.Peer, rows []Row) difference {
	before := map[string]protocol.Peer{}
	for _, p := range previous {
		if Status(p.Status) == Online {
			before[p.ID] = p
		}
	}
	var d difference
	for _, r := range rows {
		d.settingUp = d.settingUp || len(r.Peer.LayerIDs) > 0 && r.status().settingUp()
		if r.status() != Online {
			continue
		}
		d.online++
		switch old := before[r.Peer.ID]; {
		case old.Arrivals != r.Peer.Arrivals:
			d.arrived = append(d.arrived, r.Peer.Hostname)
			if d.firstArrival.IsZero() || r.Since.Before(d.firstArrival) {
				d.firstArrival = r.Since
			}
		case member(old) != member(r.Peer):
			d.moved = append(d.moved, r.Peer.Hostname)
		}
		delete(before, r.Peer.ID)
	}
	for _, p := range before {
		d.left = append(d.left, p.Hostname)
	}
	return d
}

func (d difference) String() string {
	const most = 5
	var parts []string
	add := func(names []string, what string) {
		names = slices.Sorted(slices.Values(names))
		switch {
		case len(names) > most:
			parts = append(parts, fmt.Sprintf("%s and %d more %s", strings.Join(names[:most], ", "), len(names)-most, what))
		case len(names) > 0:
			parts = append(parts, strings.Join(names, ", ")+" "+what)
		}
	}
	add(d.arrived, "came online")
	add(d.left, "left")
	add(d.moved, "changed address")
	return strings.Join(parts, "; ")
}

// longestOverloadWait bounds how long an overloaded control plane holds an arrival back from its peers.
const longestOverloadWait = 5 * time.Minute

// renewRoster publishes a roster if the online instances have changed. Unless one has left, it may
// instead set a time to look again, so that several arrivals share one wave of Configure.
func (l *Look) renewRoster(v StackView, now time.Time) {
	w, membership := &l.Watch, Membership(v.Rows)
	if membership == w.Membership {
		return
	}
	d := compare(v.Previous, v.Rows)
	if len(d.left) == 0 {
		due := past(w.PublishedAt, now).Add(w.gap())
		if d.settingUp {
			due = later(due, past(d.firstArrival, now).Add(seconds(v.Stack.Settings.Filled().ConfigureWait)))
		}
		// A wave would take the processor from the Setups, and so spread the arrivals over yet more waves.
		if latest := past(d.firstArrival, now).Add(longestOverloadWait); d.settingUp && v.Overloaded && now.Before(latest) {
			due = later(due, now.Add(min(w.gap(), latest.Sub(now))))
		}
		if now.Before(due) {
			w.WakeAt = due
			return
		}
	}
	w.Number++
	w.RosterSHA256, w.Membership, w.Cause, w.PublishedAt = v.SnapshotSHA256, membership, d.String(), now
	l.Events = append(l.Events, events.New(events.RosterChanged, now, events.Roster{
		Version: events.Version, StackID: v.Stack.ID, Number: w.Number, Online: d.online, Cause: w.Cause,
	}))
}
