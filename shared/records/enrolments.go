package records

import (
	"context"
	"time"

	"muster/events"
	"muster/shared/lifecycle"
	"muster/shared/ports"
)

// Withdrawal is an activation that no instance has any more. It is kept until SSM has let go of it.
type Withdrawal struct {
	StackID      string `json:"stack_id"`
	InstanceID   string `json:"instance_id"`
	ActivationID string `json:"activation_id"`
	ManagedID    string `json:"managed_id,omitempty"`
}

// One partition holds them all, since they can outlive their stack.
func (w Withdrawal) key() ports.Key {
	return ports.Key{Partition: "withdrawals", Sort: w.InstanceID + "#" + w.ActivationID}
}

// Hint asks the dispatch function to carry the withdrawal out.
func (w Withdrawal) Hint(now time.Time) events.Event {
	return lifecycle.Hint(events.Hint{StackID: w.StackID, InstanceID: w.InstanceID}, now)
}

// Withdrawals lists those of one instance, or of all if the ID is "".
func (db DB) Withdrawals(ctx context.Context, instanceID string, page Page) ([]Withdrawal, error) {
	found, _, err := list[Withdrawal](ctx, db, ports.Query{Partition: Withdrawal{}.key().Partition, Prefix: instanceID}, page)
	return found, err
}

// EndWithdrawal records that SSM has let go.
func (tx *Tx) EndWithdrawal(w Withdrawal) { tx.delete(w.key(), ports.AnyVersion) }

// withdraw gives up the activation of an instance's enrolment, if it has one.
func (tx *Tx) withdraw(i lifecycle.Instance, now time.Time) {
	if e := i.Enrolment; e.ActivationID != "" {
		w := Withdrawal{StackID: i.StackID, InstanceID: i.ID, ActivationID: e.ActivationID, ManagedID: e.ManagedID}
		tx.put(w.key(), ports.AnyVersion, w)
		tx.Announce(w.Hint(now))
	}
}

// PutEnrolment replaces an instance's enrolment, and withdraws an activation that it loses by that.
func (tx *Tx) PutEnrolment(i lifecycle.Instance, e lifecycle.Enrolment, now time.Time) {
	if e.ActivationID != i.Enrolment.ActivationID {
		tx.withdraw(i, now)
	}
	i.Enrolment = e
	tx.TouchInstance(i)
}

// PutManagedID records which node used an instance's activation.
func (tx *Tx) PutManagedID(i lifecycle.Instance, id string) {
	i.Enrolment.ManagedID = id
	tx.TouchInstance(i)
}
