package records

import (
	"context"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

func machineKey(id string) ports.Key { return ports.Key{Partition: "machine#" + id, Sort: "instance"} }
func ticketKey(id string) ports.Key  { return ports.Key{Partition: "ticket#" + id, Sort: "instance"} }
func turnsKey(id string) ports.Key   { return ports.Key{Partition: "stack#" + id, Sort: "turns"} }

// InstanceIDOfMachine finds the instance whose present machine this is.
func (db DB) InstanceIDOfMachine(ctx context.Context, machineID string) (string, error) {
	id, err := get[string](ctx, db, machineKey(machineID))
	if err == nil {
		err = db.notWhileRestoring(ctx) // EC2's events do not wait for a restore
	}
	return id, err
}

// InstanceIDOfTicket finds the instance whose present machine was given this join token.
func (db DB) InstanceIDOfTicket(ctx context.Context, tokenID string) (string, error) {
	return get[string](ctx, db, ticketKey(tokenID))
}

// index keeps the ways from a machine and its join token to their instance.
func (tx *Tx) index(before, after lifecycle.Instance) {
	if after.Launched == nil {
		return
	}
	var old lifecycle.Launched
	if before.Launched != nil {
		old = *before.Launched
	}
	point := func(key func(string) ports.Key, from, to string) {
		if from != to && from != "" {
			tx.delete(key(from), ports.AnyVersion)
		}
		if from != to && to != "" {
			tx.put(key(to), ports.AnyVersion, after.ID)
		}
	}
	point(machineKey, old.MachineID, after.Launched.MachineID)
	point(ticketKey, old.Launch.Ticket.TokenID, after.Launched.Launch.Ticket.TokenID)
	if before.PublicKey != nil && after.PublicKey == nil {
		tx.delete(contactKey(after.StackID, after.ID), ports.AnyVersion)
	}
}

// TurnGuard is rewritten whenever an instance of a stack takes its turn. Read before the rows,
// it lets a commit depend on no other instance's having taken one since.
type TurnGuard struct{ lifecycle.Stored }

// TurnGuard reads a stack's TurnGuard.
func (db DB) TurnGuard(ctx context.Context, stackID string) (TurnGuard, error) {
	return getOrZero[TurnGuard](ctx, db, turnsKey(stackID))
}

// PutTurnGuard rewrites a stack's TurnGuard.
func (tx *Tx) PutTurnGuard(stackID string, t TurnGuard) { tx.put(turnsKey(stackID), t.Version, t) }
