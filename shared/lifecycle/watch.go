package lifecycle

import (
	"fmt"
	"slices"
	"time"

	"muster/events"
	"muster/shared/protocol"
)

// FreshPeersLimit is the size up to which a stack's instances are read afresh for
// each run of recipes. Larger stacks use the snapshot of the last look.
const FreshPeersLimit = 64

// Watch is what the lifecycle function remembers of a stack between looks at it.
// It is apart from the Stack, so that operators' writes and its own never conflict.
type Watch struct {
	Stored
	// The newest roster. Number is 0 until an instance has been online.
	Number       int64     `json:"number"`
	RosterSHA256 string    `json:"roster_sha256,omitempty"`
	Membership   string    `json:"membership,omitempty"`
	Cause        string    `json:"cause,omitempty"`
	PublishedAt  time.Time `json:"published_at,omitzero"`

	// Users is the revision of the stack's Access that the last look saw.
	Users int64 `json:"users,omitempty"`

	// LookedAt is the time of the last look, and WakeAt that of the delayed hint that will bring the next.
	LookedAt time.Time `json:"looked_at,omitzero"`
	WakeAt   time.Time `json:"wake_at,omitzero"`
	Size     int       `json:"size"`
	// LatestSHA256 is the last look's snapshot of a stack past FreshPeersLimit.
	LatestSHA256 string `json:"latest_sha256,omitempty"`
	// NodesSHA256 names the blob of the saved nodes that peers may search. NodesOf is a digest
	// of the nodes that went into it, which tells when it must be made anew.
	NodesSHA256 string `json:"nodes_sha256,omitempty"`
	NodesOf     string `json:"nodes_of,omitempty"`

	// SweptAt is the time of the last sweep, and UpSince the end of the control plane's last outage.
	SweptAt time.Time `json:"swept_at,omitzero"`
	UpSince time.Time `json:"up_since,omitzero"`
	// RestoredAt is when the records last came from a backup.
	RestoredAt time.Time `json:"restored_at,omitzero"`
	// MassSilenceAt is the last sweep that found most of the stack silent.
	MassSilenceAt time.Time `json:"mass_silence_at,omitzero"`
	// CutOffAt is the last sweep that could not tell hosts that are gone from hosts that cannot reach the control plane.
	CutOffAt time.Time `json:"cut_off_at,omitzero"`
	// SilentBefore is set by the sweep. An instance whose agent was last heard before it is lost.
	SilentBefore time.Time `json:"silent_before,omitzero"`
	Alarm        string    `json:"alarm,omitempty"`

	// CatchUps are oldest first.
	CatchUps []CatchUp `json:"catch_ups,omitempty"`
	// UpkeepID is the running deployment that a look has started, and EnforcedAt when the last for settings.enforce began.
	UpkeepID   string    `json:"upkeep_id,omitempty"`
	EnforcedAt time.Time `json:"enforced_at,omitzero"`
	// AuditsSince is when settings.audit was first seen, so that the hosts' first audits are spread over a period too.
	AuditsSince time.Time `json:"audits_since,omitzero"`

	// Heals are the recent ones, oldest first. Trends are by layer ID.
	Heals  []Healed         `json:"heals,omitempty"`
	Trends map[string]Trend `json:"trends,omitempty"`
}

func (w Watch) cause() string { return fmt.Sprintf("roster %d: %s", w.Number, w.Cause) }

// Names reports whether the Watch refers to the snapshot with this digest.
func (w Watch) Names(sha string) bool { return sha == w.RosterSHA256 || sha == w.LatestSHA256 }

// gap is the least time between two waves of arrivals, and between the looks for them.
func (w Watch) gap() time.Duration { return time.Second + time.Duration(w.Size)*10*time.Millisecond }

// departureGap is the least time between looks when an instance has left.
const departureGap = time.Second

// StackHints sums up a batch of hints at one stack. Departure is set if an instance has left
// online, and Other for any other hint that is neither the sweep's nor delayed.
type StackHints struct {
	Sweep, Departure, Other bool
	// Wakes are the times that delayed hints were meant for.
	Wakes []time.Time
}

// Note adds a change of status, if it can bear on the roster.
func (h *StackHints) Note(from, to Status) {
	h.Departure = h.Departure || from == Online || from == Rebooting
	h.Other = h.Other || to == Online || from.settingUp() && to != RunningSetup
}

// Add adds other hints at the same stack.
func (h *StackHints) Add(other StackHints) {
	h.Sweep, h.Departure, h.Other = h.Sweep || other.Sweep, h.Departure || other.Departure, h.Other || other.Other
	for _, at := range other.Wakes {
		if !slices.ContainsFunc(h.Wakes, at.Equal) {
			h.Wakes = append(h.Wakes, at)
		}
	}
}

// Empty reports whether none of the hints bears on the stack.
func (h StackHints) Empty() bool { return !h.Sweep && !h.Departure && !h.Other && len(h.Wakes) == 0 }

// Gate decides whether the hints are worth reading the whole stack now. If not, it may
// return a time for one delayed hint, which then stands for all hints until that time.
func (w Watch) Gate(h StackHints, now time.Time) (look bool, wakeAt time.Time) {
	for _, at := range h.Wakes {
		look = look || at.Equal(w.WakeAt)
	}
	if look || h.Sweep || !h.Departure && !h.Other {
		return look || h.Sweep, time.Time{}
	}
	earliest := w.LookedAt.Add(w.gap())
	if h.Departure {
		earliest = w.LookedAt.Add(departureGap)
	}
	switch {
	case !now.Before(earliest), w.LookedAt.Sub(now) > time.Second: // or the clock was set back
		return true, time.Time{}
	case w.WakeAt.After(now) && !w.WakeAt.After(earliest):
		return false, time.Time{}
	}
	return false, earliest
}

// Load says how well the control plane keeps up with its agents.
type Load struct {
	// Overloaded says that it has more calls than it can answer promptly.
	Overloaded bool
	// RefusedAt is when it last turned a call away for that.
	RefusedAt time.Time
}

// StackView is all that the rules need for one look at a stack. The Watch was read before the Rows.
type StackView struct {
	Stack Stack
	Watch Watch
	Plane Plane
	Rows  []Row
	// SnapshotSHA256 is the digest of the roster that Rows would make.
	SnapshotSHA256 string
	// Previous is the newest roster. It is needed only if Membership(Rows) differs from the Watch's.
	Previous []protocol.Peer
	// Seen has each agent's last request. It is nil except in a sweep.
	Seen map[string]time.Time
	Load
	// Usage has the figures of each agent's last heartbeat. It too is nil except in a sweep.
	Usage map[string]protocol.Usage
}

// Look is the outcome of one look at a stack.
type Look struct {
	Watch  Watch
	Events []events.Event
	// Due lists the instances to hint at, once the Watch is committed.
	Due []string
	// AutoRequests are made once the Watch is committed, too.
	AutoRequests []AutoRequest
	// Upkeep is a catch-up or an enforcement. The caller gives it an ID, notes that in the Watch, and commits both.
	Upkeep *Deployment
}

// LookAt decides on a new roster and, in a sweep, on silence, and finds the
// instances that have something due.
func LookAt(v StackView, now time.Time) Look {
	l := Look{Watch: v.Watch}
	w := &l.Watch
	w.LookedAt, w.WakeAt, w.Size, w.LatestSHA256 = now, time.Time{}, len(v.Rows), ""
	if w.Size > FreshPeersLimit {
		w.LatestSHA256 = v.SnapshotSHA256
	}
	l.renewRoster(v, now)
	w.Users = v.Stack.usersRevision()
	sweep := v.Seen != nil
	if sweep {
		l.judgeSilence(v, now)
		l.healAndScale(v, now)
	}
	if v.Stack.Settings.Audit == 0 {
		w.AuditsSince = time.Time{}
	} else if past(w.AuditsSince, now).IsZero() {
		w.AuditsSince = now
	}
	l.planUpkeep(v, now)
	for _, r := range v.Rows {
		settled, seen := r.settled(), v.Seen[r.Peer.ID]
		behind := settled && r.RosterTried < w.Number
		lost := settled && heardAt(seen, r.Since, now).Before(w.silentBefore(now))
		lapsed := w.lapsed(v.Stack, r.Lease, seen, now)
		back := heardSince(seen, r.SilentSince, now)
		users := r.status().syncsUsers() && r.UsersTried < w.Users && (sweep || w.Users > v.Watch.Users)
		released := r.Launched != nil && r.Launched.Held && len(w.Missed(r, v.Stack)) == 0
		if users || released || behind && w.Number > v.Watch.Number || sweep && (behind || r.Busy || lost || lapsed || back || r.auditDue(v.Stack, *w, now)) {
			l.Due = append(l.Due, r.Peer.ID)
		}
	}
	return l
}
