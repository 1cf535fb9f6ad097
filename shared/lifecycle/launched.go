package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"muster/shared/machine"
	"muster/shared/protocol"
)

// Want is what is wanted of a launched instance in the end.
type Want string

// An instance that is on its way to stopped while it is wanted running starts again.
const (
	WantRunning Want = "running"
	WantStopped Want = "stopped"
	WantDeleted Want = "deleted"
)

// The values of Launched.Scaling. An instance that runs around the clock has "".
const (
	ScalingTimer = "timer"
	ScalingLoad  = "load"
)

// Launched is the part of an instance that has a machine of Muster's making. Rules never
// write through its slices or its specs' pointers, so a copy of the struct is a copy.
type Launched struct {
	// Spec is what is wanted, and Applied what Muster last made real.
	Spec    machine.Spec `json:"spec"`
	Applied machine.Spec `json:"applied,omitzero"`
	Scaling string       `json:"scaling,omitempty"`
	// Schedule applies while Scaling is ScalingTimer.
	Schedule Schedule `json:"schedule,omitzero"`
	// NextLayerIDs take the place of the instance's layers once it has stopped.
	NextLayerIDs []string `json:"next_layer_ids,omitempty"`

	// Want, Cause and By are those of the last request.
	Want  Want   `json:"want"`
	Cause string `json:"cause,omitempty"`
	By    string `json:"by,omitempty"`
	// Unasked is set when EC2 stopped, ended or reclaimed the machine, until the next request.
	Unasked bool `json:"unasked,omitempty"`
	// Failure says why the last request was not carried out. Changes wait for the next one.
	Failure string `json:"failure,omitempty"`

	// Revision counts the updates. Changing is set until the machine has been brought in line with Spec.
	Revision int  `json:"revision"`
	Changing bool `json:"changing,omitempty"`
	// Made names the changes made so far, since a read may not show them at once.
	Made []string `json:"made,omitempty"`
	// Turn is held through a disruptive change, and keeps the others of its layers from theirs.
	Turn bool `json:"turn,omitempty"`
	// Waiting says whose turn it is instead, and Halted that this one has failed.
	Waiting string `json:"waiting,omitempty"`
	Halted  bool   `json:"halted,omitempty"`
	// HaltedBy is the ID of the one that failed. Only its coming online, or a new request, ends the halt.
	HaltedBy string `json:"halted_by,omitempty"`

	// Launches counts the launches, and Launch is that of the present machine.
	Launches int    `json:"launches,omitempty"`
	Launch   Launch `json:"launch,omitzero"`
	// MachineID is "" until a launch is known to have succeeded, and again once the machine is gone.
	MachineID string          `json:"machine_id,omitempty"`
	Outputs   machine.Outputs `json:"outputs,omitzero"`
	// Known is set once EC2 has shown the machine past pending. From then on, not found means gone.
	Known bool `json:"known,omitempty"`

	// StartedAt is when the last start was accepted, and CheckedIn whether an agent has registered since.
	StartedAt time.Time `json:"started_at,omitzero"`
	CheckedIn bool      `json:"checked_in,omitempty"`
	// StartCalledAt is when EC2 was last asked to start the machine, unless it has since agreed to stop it.
	StartCalledAt time.Time `json:"start_called_at,omitzero"`
	// Hurried makes a stop go on without waiting for the draining.
	Hurried     bool          `json:"hurried,omitempty"`
	Memberships []GroupMember `json:"memberships,omitempty"`
	Traffic     Traffic       `json:"traffic,omitzero"`

	// StepAt is the time of the last progress, from which waits are counted.
	StepAt time.Time `json:"step_at,omitzero"`
	// ClaimedAt is set while a handler makes a call, so that no other makes one.
	ClaimedAt time.Time `json:"claimed_at,omitzero"`
	// Asked is the last call to start, stop, reboot or terminate that EC2 accepted in this status.
	Asked Verb `json:"asked,omitempty"`
	// Fault is the error of the last call, if that will be made again.
	Fault string `json:"fault,omitempty"`
}

// Launch is all that goes into launching a machine. It is committed before the call,
// so that the call can be made again word for word, and gives the same machine.
type Launch struct {
	ClientToken string       `json:"client_token"`
	Spec        machine.Spec `json:"spec"`
	Revision    int          `json:"revision"`
	// AnsweredAt is when EC2 named the machine.
	AnsweredAt time.Time `json:"answered_at,omitzero"`
	Ticket     Ticket    `json:"ticket"`
}

// Ticket is what one machine needs to install an agent and register it, once.
type Ticket struct {
	TokenID      string            `json:"token_id"`
	SecretSHA256 string            `json:"secret_sha256"`
	SealedToken  []byte            `json:"sealed_token"`
	AgentSHA256  map[string]string `json:"agent_sha256,omitempty"`
}

// GroupMember is a target group that a machine is in, or may be in.
type GroupMember struct {
	ARN       string `json:"arn"`
	MachineID string `json:"machine_id"`
	// Joined is set once the group has taken the machine, and Draining once it has been told to let go.
	Joined   bool `json:"joined,omitempty"`
	Draining bool `json:"draining,omitempty"`
	// Refusal is why the group did not take the machine.
	Refusal string `json:"refusal,omitempty"`
}

// LaunchedRow is what a Row says of a launched instance.
type LaunchedRow struct {
	Status    Status   `json:"status"`
	Want      Want     `json:"want"`
	Scaling   string   `json:"scaling,omitempty"`
	MachineID string   `json:"machine_id,omitempty"`
	Unasked   bool     `json:"unasked,omitempty"`
	Failed    bool     `json:"failed,omitempty"`
	Turn      bool     `json:"turn,omitempty"`
	Waiting   bool     `json:"waiting,omitempty"`
	Schedule  Schedule `json:"schedule,omitzero"`
	// Working is set while the compute function has something to do or to watch.
	Working      bool     `json:"working,omitempty"`
	TargetGroups []string `json:"target_groups,omitempty"`
}

func (i Instance) launchedRow() *LaunchedRow {
	l := i.Launched
	if l == nil {
		return nil
	}
	row := &LaunchedRow{
		Status: i.Status, Want: l.Want, Scaling: l.Scaling, Schedule: l.Schedule, MachineID: l.MachineID, Unasked: l.Unasked,
		Failed: l.Failure != "" || i.Status.failed(), Turn: l.Turn, Waiting: l.Waiting != "",
	}
	// Nothing but a read would tell that the machine of an instance without a watched agent has gone.
	atRest := i.Status == Online || i.Status == Stopped && l.Outputs.InstanceState == machine.StateStopped
	unwatched := !atRest && l.Launch.ClientToken != ""
	row.Working = i.UnderWay() != "" || unwatched || l.Turn || l.Traffic.draining() || !l.ClaimedAt.IsZero()
	for _, m := range l.Memberships {
		row.TargetGroups = append(row.TargetGroups, m.ARN)
		row.Working = row.Working || !m.Joined || m.Draining
	}
	slices.Sort(row.TargetGroups)
	return row
}

// UnderWay says what is still to be done about a launched instance, or returns "" if it is at rest.
func (i Instance) UnderWay() string {
	switch l := i.Launched; {
	case l == nil || i.Status == Deleted:
		return ""
	case l.Waiting != "":
		return l.Waiting
	case i.Status.transitional() || i.Status == RunningSetup:
		return l.Cause
	case l.Failure != "":
		return ""
	case l.Want == WantDeleted, l.Want == WantRunning && i.Status == Stopped, l.Changing:
		return l.Cause
	}
	return ""
}

// Halted says why what was asked of a launched instance does not go on, or returns "".
func (i Instance) Halted() string {
	switch l := i.Launched; {
	case l == nil:
		return ""
	case l.Halted:
		return l.Waiting
	default:
		return l.Failure
	}
}

// peer has the machine as the other instances see it.
func (l *Launched) peer() *protocol.EC2 {
	if l == nil || l.MachineID == "" {
		return nil
	}
	o := l.Outputs
	return &protocol.EC2{
		InstanceID: l.MachineID, InstanceType: l.Applied.InstanceType, AMI: l.Applied.AMI, EBSOptimized: on(l.Applied.EBSOptimized),
		AvailabilityZone: o.AvailabilityZone, SubnetID: o.SubnetID, PrivateDNS: o.PrivateDNS, PublicDNS: o.PublicDNS,
		RootVolumeID: o.RootVolumeID, Scaling: l.Scaling,
	}
}

// Addresses are EC2's word where there is one, and else the agent's.
func (i Instance) Addresses() (private, public string) {
	if l := i.Launched; l != nil {
		return cmp.Or(l.Outputs.PrivateIP, i.Facts.PrivateIP), l.Outputs.PublicIP
	}
	return i.Facts.PrivateIP, i.Facts.PublicIP
}

// AwaitsAgent reports whether the rules should run as soon as the agent is heard.
func (i Instance) AwaitsAgent() bool {
	return !i.SilentSince.IsZero() || i.Status == Rebooting || i.Status == Booting && i.Awaits == ""
}

// targetGroups lists, in order, the groups of these layers.
func (s Stack) targetGroups(layerIDs []string) []string {
	var groups []string
	for _, layer := range s.layersOf(Instance{LayerIDs: layerIDs}) {
		groups = append(groups, layer.TargetGroups...)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// NeedsCompute reports whether a sweep should have the compute function look at the row's instance.
func (r Row) NeedsCompute(s Stack) bool {
	if r.Launched == nil {
		return false
	}
	var groups []string
	if r.Launched.Status == Online {
		groups = s.targetGroups(r.Peer.LayerIDs)
	}
	return r.Launched.Working || !slices.Equal(groups, r.Launched.TargetGroups)
}
