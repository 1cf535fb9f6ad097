// Package lifecycle holds the records of stacks, instances and commands, and the
// rules that move them. Every rule is a pure function of records and the time: it
// returns the next records and the events that describe the change, and does no I/O.
package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"muster/shared/protocol"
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

// The further statuses of a launched instance.
const (
	Stopped      Status = "stopped"
	Requested    Status = "requested"
	Starting     Status = "pending" // OpsWorks' word; Pending is a command's status
	Booting      Status = "booting"
	StartFailed  Status = "start_failed"
	Rebooting    Status = "rebooting"
	ShuttingDown Status = "shutting_down"
	Stopping     Status = "stopping"
	StopFailed   Status = "stop_failed"
	Terminating  Status = "terminating"
	Terminated   Status = "terminated"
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

	create    trigger = "create"
	update    trigger = "update"
	start     trigger = "start"
	stop      trigger = "stop"
	forceStop trigger = "stop by force"
	reboot    trigger = "reboot"
	remove    trigger = "delete"

	machineStarts    trigger = "EC2 starts the machine"
	machineRuns      trigger = "the machine runs"
	machineDown      trigger = "the machine is stopped or gone"
	machineEnded     trigger = "the machine is terminated"
	endInstead       trigger = "a machine that is to be deleted need not stop"
	agentBack        trigger = "the agent is back after a reboot"
	refusedOrOverdue trigger = "EC2 refused, or the step is overdue"
	nothingLeftToDo  trigger = "the last command has ended"
)

type transition struct {
	from []Status
	on   trigger
	to   Status
}

// withAgent are the statuses in which a launched instance's machine runs, and should have an agent.
var withAgent = []Status{Booting, RunningSetup, SetupFailed, Online, ConnectionLost, Rebooting, ShuttingDown}

// transitions is the whole diagram. Nothing changes a status except through it.
var transitions = []transition{
	{[]Status{""}, register, Registering},
	{[]Status{Registered}, assign, Assigning},
	{[]Status{SetupFailed, Online}, setup, RunningSetup},
	{[]Status{Assigning, RunningSetup, Online, SetupFailed, ConnectionLost}, unassign, Unassigning},
	{[]Status{Registering, RunningSetup, Registered, SetupFailed, Assigning, Online, Unassigning, ConnectionLost}, deregister, Deregistering},

	{[]Status{Registering, Assigning, Booting}, setupAcknowledged, RunningSetup},
	{[]Status{RunningSetup}, coreSetUp, Registered},
	{[]Status{RunningSetup}, layersSetUp, Online},
	{[]Status{Registering, Assigning, Booting, RunningSetup}, setupEndedBadly, SetupFailed},
	{[]Status{Unassigning}, shutdownEnded, Registered},
	{[]Status{Deregistering}, deregisterEnded, Deleted},

	{[]Status{Online, Registered}, silence, ConnectionLost},
	{[]Status{ConnectionLost}, contactAssigned, Online},
	{[]Status{ConnectionLost}, contactUnassigned, Registered},

	{[]Status{""}, create, Stopped},
	{[]Status{Stopped, StartFailed, StopFailed}, start, Requested},
	{[]Status{RunningSetup, SetupFailed, Online, ConnectionLost, Rebooting}, stop, ShuttingDown},
	{[]Status{Requested, Starting, Booting, StartFailed, StopFailed}, stop, Stopping},
	{slices.Concat(withAgent, []Status{Stopped, Requested, Starting, StartFailed, StopFailed}), forceStop, Stopping},
	{[]Status{Online}, reboot, Rebooting},
	{[]Status{Stopped, StartFailed, StopFailed}, remove, Terminating},

	{[]Status{Requested}, machineStarts, Starting},
	{[]Status{Starting}, machineRuns, Booting},
	{[]Status{Rebooting}, agentBack, Online},
	{[]Status{ShuttingDown}, shutdownEnded, Stopping},
	{slices.Concat(withAgent, []Status{Stopping, StopFailed}), machineDown, Stopped},
	{[]Status{Stopping}, endInstead, Terminating},
	{[]Status{Terminating}, machineEnded, Terminated},
	{[]Status{Terminated}, nothingLeftToDo, Deleted},

	{[]Status{Requested, Starting, Booting}, refusedOrOverdue, StartFailed},
	{[]Status{Rebooting}, refusedOrOverdue, ConnectionLost},
	{[]Status{Stopping}, refusedOrOverdue, StopFailed},
	{[]Status{Terminating}, refusedOrOverdue, Stopped},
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

// transitional reports whether a launched instance leaves this status by itself, or at a deadline.
func (s Status) transitional() bool {
	return slices.Contains([]Status{Requested, Starting, Booting, Rebooting, ShuttingDown, Stopping, Terminating, Terminated}, s)
}

// HasAgent reports whether an instance in this status has an agent that can run commands.
func (s Status) HasAgent() bool { return slices.Contains(withAgent, s) }

func (s Status) failed() bool { return s == StartFailed || s == StopFailed || s == SetupFailed }

// heading is where a launched instance in this status ends up if it is left alone.
func (s Status) heading() Want {
	if slices.Contains([]Status{ShuttingDown, Stopping, StopFailed, Stopped, Terminating, Terminated}, s) {
		return WantStopped
	}
	return WantRunning
}

// Refusal is a request that the rules do not allow. Its text is for the operator.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// requests lists all that can be asked of this kind of instance.
func (i Instance) requests() []trigger {
	if i.Launched != nil {
		return []trigger{start, stop, reboot, setup, update, remove}
	}
	return []trigger{assign, setup, unassign, deregister}
}

// allowed lists the requests that the instance would take now.
func (i Instance) allowed() []trigger {
	var requests []trigger
	for _, request := range i.requests() {
		_, ok := next(i.Status, request)
		switch {
		case request == stop, request == update:
			ok = i.Status != Terminating && i.Status != Terminated && i.Status != Deleted // a second stop is harmless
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

// Offers names the requests that the instance would take now, that need no new definition of it, and that would change something.
func (i Instance) Offers() []string {
	var names []string
	for _, request := range i.allowed() {
		ok := request != update
		switch request {
		case stop:
			_, moves := next(i.Status, stop)
			ok = moves && i.stoppable("stop") == nil
		case remove:
			ok = i.deletable() == nil
		case setup:
			ok = i.Takes(protocol.Setup) == nil
		}
		if ok {
			names = append(names, string(request))
		}
	}
	if i.Takes(protocol.ExecuteRecipes) == nil {
		names = append(names, string(protocol.ExecuteRecipes))
	}
	return names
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
	switch foreign := !slices.Contains(i.requests(), request); {
	case foreign && i.Launched == nil:
		return refuse("cannot %s %s: it is a registered host, and Muster does that only to machines that it launched; it can be assigned, unassigned and deregistered", verb, i.Hostname)
	case foreign:
		return refuse("cannot %s %s: Muster launched it, and does that only to registered hosts; it can be started, stopped, deleted, and given other layers by an update", verb, i.Hostname)
	case len(allowed) == 0 && i.Launched != nil:
		return refuse("cannot %s %s: its status is %s, from which nothing is allowed", verb, i.Hostname, i.Status)
	case len(allowed) == 0:
		return refuse("cannot %s %s: its status is %s, from which nothing is allowed; register the host anew", verb, i.Hostname, i.Status)
	}
	names := make([]string, len(allowed))
	for n, request := range allowed {
		names[n] = string(request)
	}
	return refuse("cannot %s %s: its status is %s; allowed from %s: %s", verb, i.Hostname, i.Status, i.Status, strings.Join(names, ", "))
}
