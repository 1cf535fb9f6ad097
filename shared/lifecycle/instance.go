package lifecycle

import (
	"time"

	"muster/shared/protocol"
)

// Stored is part of every record that is written on condition of its version.
type Stored struct {
	// Version is the store's, as of the read; 0 for a record that is not stored yet.
	Version int64 `json:"-"`
}

// SetVersion is for the code that loads records.
func (s *Stored) SetVersion(v int64) { s.Version = v }

// Instance is a host in a stack.
type Instance struct {
	Stored
	ID           string         `json:"id"`
	StackID      string         `json:"stack_id"`
	Hostname     string         `json:"hostname"`
	PublicKey    []byte         `json:"public_key"`
	Machine      string         `json:"machine"` // see protocol.Signature
	Facts        protocol.Facts `json:"facts"`
	RegisteredBy string         `json:"registered_by"`
	CreatedAt    time.Time      `json:"created_at"`
	Enrolment    Enrolment      `json:"enrolment,omitzero"`
	// Launched is nil for a registered host.
	Launched *Launched `json:"launched,omitempty"`
	Kept     Kept      `json:"kept,omitempty"`

	Status Status    `json:"status"`
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`
	// Changes counts the entries of the history.
	Changes int `json:"changes"`
	// LayerIDs are in the order in which they were assigned.
	LayerIDs []string `json:"layer_ids,omitempty"`
	Arrivals int      `json:"arrivals,omitempty"`

	// Orders were accepted, and are not yet issued as commands.
	Orders []Order `json:"orders,omitempty"`
	// Queue has the IDs of the commands that have not ended, oldest first.
	Queue []string `json:"queue,omitempty"`
	// Issued counts the commands ever issued.
	Issued int `json:"issued"`
	// Era is that of the last Restore, if there was one.
	Era string `json:"era,omitempty"`
	// Awaits is the one command whose end changes the status.
	Awaits string `json:"awaits,omitempty"`

	// RosterTried is the newest roster for which no further Configure is due, and
	// RosterApplied the newest whose Configure succeeded.
	RosterTried      int64  `json:"roster_tried,omitempty"`
	RosterApplied    int64  `json:"roster_applied,omitempty"`
	ConfigureFailure string `json:"configure_failure,omitempty"`
	// UsersTried and UsersApplied are the same for the revisions of the stack's Access.
	UsersTried   int64  `json:"users_tried,omitempty"`
	UsersApplied int64  `json:"users_applied,omitempty"`
	UsersFailure string `json:"users_failure,omitempty"`
	// SilentSince is set while something waits for the agent to be heard after this time.
	SilentSince time.Time `json:"silent_since,omitzero"`

	NodeSHA256 string `json:"node_sha256,omitempty"`
}

// StatusChange is one entry of an instance's history.
type StatusChange struct {
	Sequence  int       `json:"sequence"`
	From      Status    `json:"from,omitempty"`
	To        Status    `json:"to"`
	At        time.Time `json:"at"`
	Reason    string    `json:"reason"`
	CommandID string    `json:"command_id,omitempty"`
	By        string    `json:"by,omitempty"`
}

// Row is the little that a look at a whole stack needs of one instance.
type Row struct {
	Peer        protocol.Peer `json:"peer"`
	Since       time.Time     `json:"since"`
	Busy        bool          `json:"busy,omitempty"`
	RosterTried int64         `json:"roster_tried,omitempty"`
	UsersTried  int64         `json:"users_tried,omitempty"`
	SilentSince time.Time     `json:"silent_since,omitzero"`
	NodeSHA256  string        `json:"node_sha256,omitempty"`
	Launched    *LaunchedRow  `json:"launched,omitempty"`
	// RosterLag is how far RosterApplied trails RosterTried, so that a row without it is up to date.
	RosterLag       int64 `json:"roster_lag,omitempty"`
	ConfigureFailed bool  `json:"configure_failed,omitempty"`
	// Problem is set for a problem with the agent or the users, and for a change that has halted.
	Problem bool `json:"problem,omitempty"`
}

// TrueStatus is the instance's own, which is not always the one that peers see.
func (r Row) TrueStatus() Status {
	if r.Launched != nil {
		return r.Launched.Status
	}
	return r.status()
}

// Behind reports whether the instance's Behind has something to say.
func (r Row) Behind(w Watch) bool {
	i := Instance{Status: r.TrueStatus(), RosterApplied: r.RosterTried - r.RosterLag}
	return r.settled() && r.ConfigureFailed || i.Behind(w) != ""
}

// Troubled reports whether something is wrong that the status does not show.
func (r Row) Troubled() bool { return r.Problem || r.settled() && r.ConfigureFailed }

// status is the one that peers see. To them, a rebooting instance is still online.
func (r Row) status() Status { return Status(r.Peer.Status) }

func (r Row) settled() bool { return r.TrueStatus().settled() }

// Row sums the instance up.
func (i Instance) Row() Row {
	status := i.Status
	if status == Rebooting {
		status = Online
	}
	private, public := i.Addresses()
	return Row{
		Peer: protocol.Peer{
			ID: i.ID, Hostname: i.Hostname, Status: string(status), LayerIDs: i.LayerIDs,
			PrivateIP: private, PublicIP: public, OS: i.OS(), EC2: i.Launched.peer(),
			Architecture: i.Facts.Architecture, CPUs: i.Facts.CPUs, CreatedAt: i.CreatedAt, Arrivals: i.Arrivals,
		},
		Since: i.Since, Busy: len(i.Orders)+len(i.Queue)+len(i.detours()) > 0 || i.Status.transitional(), RosterTried: i.RosterTried, SilentSince: i.SilentSince,
		NodeSHA256: i.NodeSHA256, UsersTried: i.UsersTried, Launched: i.launchedRow(),
		RosterLag: i.RosterTried - i.RosterApplied, ConfigureFailed: i.ConfigureFailure != "",
		Problem: i.Facts.AgentProblem != "" || i.UsersFailure != "" || i.Halted() != "",
	}
}

// OS names the operating system and its version.
func (i Instance) OS() string {
	if i.Facts.OSVersion == "" {
		return i.Facts.OSName
	}
	return i.Facts.OSName + " " + i.Facts.OSVersion
}

// Behind says why the instance's last good Configure is not for the newest
// roster, or returns "" if it is.
func (i Instance) Behind(w Watch) string {
	switch {
	case !i.Status.settled():
		return ""
	case i.ConfigureFailure != "":
		return "Configure failed: " + i.ConfigureFailure
	case i.RosterApplied < w.Number, i.Status == Online && i.RosterApplied == 0:
		return "waiting for Configure"
	}
	return ""
}

// heardAt is when the agent last showed life. A new status restarts the count, so
// that no instance is lost in the moment in which it settles.
func heardAt(seen, since, now time.Time) time.Time { return later(past(seen, now), past(since, now)) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
