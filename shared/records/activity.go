package records

import (
	"context"
	"time"

	"github.com/google/uuid"

	"muster/shared/ports"
)

// Activity is one change that somebody asked of a stack.
type Activity struct {
	StackID      string    `json:"stack_id"`
	At           time.Time `json:"at"`
	By           string    `json:"by"`
	Operation    string    `json:"operation"`
	Summary      string    `json:"summary"`
	InstanceID   string    `json:"instance_id,omitempty"`
	DeploymentID string    `json:"deployment_id,omitempty"`
}

// activityPartition is by ID, so that a new stack inherits nothing with an old one's name.
func activityPartition(stackID string) string { return "activity#" + stackID }

// Activity lists a stack's activity, newest first.
func (db DB) Activity(ctx context.Context, stackID string, page Page) ([]Activity, string, error) {
	return list[Activity](ctx, db, ports.Query{Partition: activityPartition(stackID), Descending: true}, page)
}

// AddActivity adds an entry, which conflicts with nothing. Keys sort by time, and
// those that one process makes in the same instant by the order of their making.
func (tx *Tx) AddActivity(a Activity) {
	sort := a.At.UTC().Format("20060102T150405.000000000") + "-" + uuid.Must(uuid.NewV7()).String()
	tx.put(ports.Key{Partition: activityPartition(a.StackID), Sort: sort}, ports.AnyVersion, a)
}
