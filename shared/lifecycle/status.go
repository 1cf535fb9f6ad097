// Package lifecycle holds the records of stacks, instances and commands, and the
// rules that move them. Every rule is a pure function of records and the time: it
// returns the next records and the events that describe the change, and does no I/O.
package lifecycle

import (
	"fmt"
	"slices"
	"strings"
)

// Status is where an instance is in its life.
type Status string

// The statuses of a registered instance.
const (
	Registering    Status = "registering"
	RunningSetup   Status = "running_setup"
	Registered     Status = "registered"
	SetupFailed    Status = "setup_failed"
	Assigning      Status = "assigning"
	Online         Status = "online"
	Unassigning    Status = "unassigning"
	Deregistering  Status = "deregistering"
	Deleted        Status = "deleted"
	ConnectionLost Status = "connection_lost"
)

// trigger is what moves an instance: an operator's request, or something that happened.
type trigger string

const (
	register   trigger = "register"
	assign     trigger = "assign"
	setup      trigger = "setup"
	unassign   trigger = "unassign"
	deregister trigger = "deregister"

	setupAcknowledged trigger = "Setup acknowledged"
	coreSetUp         trigger = "Setup succeeded without layers"
	layersSetUp       trigger = "Setup succeeded with layers"
	setupEndedBadly   trigger = "Setup failed or overdue"
	shutdownEnded     trigger = "Shutdown ended"
	deregisterEnded   trigger = "Deregister acknowledged, overdue or forced"
	silence           trigger = "silence"
	contactAssigned   trigger = "contact with layers"
	contactUnassigned trigger = "contact without layers"
)

type transition struct {
	from []Status
	on   trigger
	to   Status
}

// transitions is the whole diagram. Nothing changes a status except through it.
var transitions = []transition{
	{[]Status{""}, register, Registering},
	{[]Status{Registered}, assign, Assigning},
	{[]Status{SetupFailed, Online}, setup, RunningSetup},
	{[]Status{Assigning, RunningSetup, Online, SetupFailed, ConnectionLost}, unassign, Unassigning},
	{[]Status{Registering, RunningSetup, Registered, SetupFailed, Assigning, Online, Unassigning, ConnectionLost}, deregister, Deregistering},

	{[]Status{Registering, Assigning}, setupAcknowledged, RunningSetup},
	{[]Status{RunningSetup}, coreSetUp, Registered},
	{[]Status{RunningSetup}, layersSetUp, Online},
	{[]Status{Registering, Assigning, RunningSetup}, setupEndedBadly, SetupFailed},
	{[]Status{Unassigning}, shutdownEnded, Registered},
	{[]Status{Deregistering}, deregisterEnded, Deleted},

	{[]Status{Online, Registered}, silence, ConnectionLost},
	{[]Status{ConnectionLost}, contactAssigned, Online},
	{[]Status{ConnectionLost}, contactUnassigned, Registered},
}

func next(from Status, on trigger) (Status, bool) {
	for _, t := range transitions {
		if t.on == on && slices.Contains(t.from, from) {
			return t.to, true
		}
	}
	return "", false
}

// settled reports whether an instance in this status gets Configure, and is watched for silence.
func (s Status) settled() bool { return s == Online || s == Registered }

// Refusal is a request that the rules do not allow. Its text is for the operator.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// allowed lists the requests that the instance would take now.
func (i Instance) allowed() []trigger {
	var requests []trigger
	for _, request := range []trigger{assign, setup, unassign, deregister} {
		_, ok := next(i.Status, request)
		switch {
		case request == unassign && i.Status == ConnectionLost:
			ok = len(i.LayerIDs) > 0
		case request == deregister && i.Status == Deregistering:
			ok = true // to force it, or harmlessly
		}
		if ok {
			requests = append(requests, request)
		}
	}
	return requests
}

// permit refuses a request that the instance's status does not allow.
func (i Instance) permit(request trigger) error {
	allowed := i.allowed()
	if slices.Contains(allowed, request) {
		return nil
	}
	verb := string(request)
	if request == setup {
		verb = "run setup on"
	}
	if len(allowed) == 0 {
		return refuse("cannot %s %s: its status is %s, from which nothing is allowed; register the host anew", verb, i.Hostname, i.Status)
	}
	names := make([]string, len(allowed))
	for n, request := range allowed {
		names[n] = string(request)
	}
	return refuse("cannot %s %s: its status is %s; allowed from %s: %s", verb, i.Hostname, i.Status, i.Status, strings.Join(names, ", "))
}
