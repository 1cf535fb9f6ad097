package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"muster/events"
	"muster/shared/protocol"
)

// maxQueue bounds an instance's waiting commands, so that all can be ended in one commit. It also bounds a DeploymentQueue.
const maxQueue = 20

// DeploymentStatus is how a deployment stands, in OpsWorks' words.
type DeploymentStatus string

// The statuses of a deployment.
const (
	DeploymentRunning    DeploymentStatus = "running"
	DeploymentSuccessful DeploymentStatus = "successful"
	DeploymentFailed     DeploymentStatus = "failed"
)

// Deployment is one operator's command, for several instances.
type Deployment struct {
	Stored
	ID          string               `json:"id"`
	StackID     string               `json:"stack_id"`
	Type        protocol.CommandType `json:"type"`
	Recipes     []string             `json:"recipes,omitempty"`
	WhyRun      bool                 `json:"why_run,omitempty"`
	InstanceIDs []string             `json:"instance_ids"`
	Comment     string               `json:"comment,omitempty"`
	JSONSHA256  string               `json:"json_sha256,omitempty"`
	By          string               `json:"by"`
	Status      DeploymentStatus     `json:"status"`
	CreatedAt   time.Time            `json:"created_at"`
	EndedAt     time.Time            `json:"ended_at,omitzero"`

	// QueueID names the DeploymentQueue in which the deployment waits, and from which NextRoll takes it through
	// InstanceIDs in order. If it is empty, all instances get their command at once, and this group of fields is unused.
	QueueID string  `json:"queue_id,omitempty"`
	Rolling Rolling `json:"rolling,omitzero"`
	// LayerIDs are the layers that it is for, if it named no instances.
	LayerIDs []string `json:"layer_ids,omitempty"`
	// Latecomers counts the instances at the end of InstanceIDs that joined those layers while it ran.
	Latecomers int `json:"latecomers,omitempty"`

	// Halted says why the commands that have not started are skipped.
	Halted string `json:"halted,omitempty"`

	// The fields below are set only when the deployment is of an app.
	AppID   string  `json:"app_id,omitempty"`
	AppName string  `json:"app_name,omitempty"`
	Release Release `json:"release,omitzero"`
	// Migrate has the first instance migrate, before any other deploys.
	Migrate  bool `json:"migrate,omitempty"`
	Rollback bool `json:"rollback,omitempty"`
	// Control is start, stop or restart, if the deployment runs Recipes to do that to the app.
	Control string `json:"control,omitempty"`
}

// Deploys reports whether the deployment installs a release.
func (d Deployment) Deploys() bool { return d.Type == protocol.Deploy }

// appCause is the cause of the commands of an app's deployment.
func (d Deployment) appCause() string {
	verb := cmp.Or(d.Control, string(d.Type))
	if d.Rollback {
		verb = "roll back"
	}
	return fmt.Sprintf("an operator asked to %s %s", verb, d.AppName)
}

// Target is how far one instance has come in a deployment. The commit that admits
// the instance creates it, so no instance is admitted twice.
type Target struct {
	InstanceID string        `json:"instance_id"`
	CommandID  string        `json:"command_id,omitempty"`
	Status     CommandStatus `json:"status"`
}

// Event announces the deployment's present status.
func (d Deployment) Event(now time.Time) events.Event {
	return events.New(events.DeploymentStatusChanged, now, events.Deployment{
		Version: events.Version, StackID: d.StackID, DeploymentID: d.ID, Type: string(d.Type), Status: string(d.Status),
	})
}

// Takes returns a Refusal if the instance cannot take an operator's command of this type now.
func (i Instance) Takes(t protocol.CommandType) error {
	switch {
	case t == protocol.Setup:
		if err := i.permit(setup); err != nil {
			return err
		}
	case t == protocol.Configure && !i.Status.settled():
		return refuse("cannot configure %s: its status is %s; Configure runs on online and registered instances", i.Hostname, i.Status)
	case (t == protocol.Deploy || t == protocol.Undeploy) && i.Status != Online && i.Status != RunningSetup:
		return refuse("cannot %s on %s: its status is %s, and not online", t, i.Hostname, i.Status)
	case t == protocol.ExecuteRecipes && i.Status != Online:
		return refuse("cannot run recipes on %s: its status is %s; recipes run on online instances", i.Hostname, i.Status)
	}
	if len(i.Orders)+len(i.Queue) >= maxQueue {
		return refuse("%s already has %d commands waiting; try again when some have run", i.Hostname, maxQueue)
	}
	return nil
}

// Admit accepts a deployment's command for one instance. If the deployment has halted, or the
// instance can no longer take the command, it is recorded as skipped.
func Admit(i Instance, d Deployment, now time.Time) Step {
	s := begin(i, now)
	o := Order{Type: d.Type, Cause: "an operator asked for it", By: d.By, DeploymentID: d.ID, Recipes: d.Recipes, WhyRun: d.WhyRun}
	if d.AppID != "" {
		o.AppID, o.Migrate, o.Cause = d.AppID, d.Migrate && i.ID == d.InstanceIDs[0], d.appCause()
	}
	switch err := i.Takes(d.Type); {
	case d.Halted != "":
		s.end(s.number(o), Skipped, d.halted())
	case err != nil:
		s.end(s.number(o), Skipped, because("%v", err))
	case d.Type == protocol.Setup:
		o.Cause = "an operator asked for Setup"
		s.accept(setup, o)
	case d.Rolling.Batch > 0 && s.drain(o):
	default:
		s.Instance.Orders, s.changed = append(s.Instance.Orders, o), true
		s.Events = append(s.Events, i.Hint(now))
	}
	return *s
}

// Conclude ends a running deployment whose commands have all ended, and reports whether it did.
func Conclude(d Deployment, targets []Target, now time.Time) (Deployment, bool) {
	if d.Status != DeploymentRunning || len(targets) < len(d.InstanceIDs) {
		return d, false
	}
	status := DeploymentSuccessful
	for _, t := range targets {
		if t.Status == Pending {
			return d, false
		}
		if t.Status != Successful {
			status = DeploymentFailed
		}
	}
	d.Status, d.EndedAt = status, now
	return d, true
}
