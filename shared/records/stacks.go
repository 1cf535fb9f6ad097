package records

import (
	"context"
	"strings"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

const stackNames = "stacks"

func stackKey(id string) ports.Key { return ports.Key{Partition: "stack#" + id, Sort: "stack"} }
func watchKey(id string) ports.Key { return ports.Key{Partition: "stack#" + id, Sort: "watch"} }
func layerKey(id string) ports.Key { return ports.Key{Partition: "layer#" + id, Sort: "stack"} }

func stackNameKey(name string) ports.Key {
	return ports.Key{Partition: stackNames, Sort: strings.ToLower(name)}
}

// Stack reads a stack.
func (db DB) Stack(ctx context.Context, id string) (lifecycle.Stack, error) {
	return get[lifecycle.Stack](ctx, db, stackKey(id))
}

// StackNamed reads a stack by its name, without regard to case.
func (db DB) StackNamed(ctx context.Context, name string) (lifecycle.Stack, error) {
	return db.stackBy(ctx, stackNameKey(name))
}

// StackOfLayer reads the stack that has a layer.
func (db DB) StackOfLayer(ctx context.Context, layerID string) (lifecycle.Stack, error) {
	return db.stackBy(ctx, layerKey(layerID))
}

func (db DB) stackBy(ctx context.Context, pointer ports.Key) (lifecycle.Stack, error) {
	id, err := get[string](ctx, db, pointer)
	if err != nil {
		return lifecycle.Stack{}, err
	}
	return db.Stack(ctx, id)
}

// StackIDs lists the stacks in order of name.
func (db DB) StackIDs(ctx context.Context, page Page) ([]string, string, error) {
	return list[string](ctx, db, ports.Query{Partition: stackNames}, page)
}

// PutStack replaces before, which is the zero Stack for a new one, with after.
// The commit conflicts if another stack has taken the name.
func (tx *Tx) PutStack(before, after lifecycle.Stack) {
	tx.put(stackKey(after.ID), before.Version, after)
	if !strings.EqualFold(before.Name, after.Name) {
		tx.put(stackNameKey(after.Name), 0, after.ID)
		if before.Name != "" {
			tx.delete(stackNameKey(before.Name), ports.AnyVersion)
		}
	}
	tx.createPins(before, after)
	for _, layer := range after.Layers {
		if _, old := before.Layer(layer.ID); !old {
			tx.put(layerKey(layer.ID), 0, after.ID)
		}
	}
	for _, layer := range before.Layers {
		if _, kept := after.Layer(layer.ID); !kept {
			tx.delete(layerKey(layer.ID), ports.AnyVersion)
		}
	}
}

// DeleteStack deletes a stack that has no layers.
func (tx *Tx) DeleteStack(s lifecycle.Stack) {
	tx.delete(stackKey(s.ID), s.Version)
	tx.delete(stackNameKey(s.Name), ports.AnyVersion)
	tx.delete(watchKey(s.ID), ports.AnyVersion)
	tx.delete(turnsKey(s.ID), ports.AnyVersion)
}

// RequireStack makes the commit depend on the stack's being as it was read.
func (tx *Tx) RequireStack(s lifecycle.Stack) {
	tx.write(ports.Write{Key: stackKey(s.ID), Action: ports.Check, Expect: s.Version})
}

// Watch reads what the lifecycle function remembers of a stack.
func (db DB) Watch(ctx context.Context, stackID string) (lifecycle.Watch, error) {
	return getOrZero[lifecycle.Watch](ctx, db, watchKey(stackID))
}

// PutWatch replaces a stack's Watch.
func (tx *Tx) PutWatch(stackID string, w lifecycle.Watch) { tx.put(watchKey(stackID), w.Version, w) }

// RequireOpen is RequireStack for a commit that adds an instance to a stack or a layer. It conflicts while a deletion has fenced the stack.
func (tx *Tx) RequireOpen(s lifecycle.Stack, now time.Time) error {
	if now.Before(s.FencedUntil) {
		return ports.ErrConflict
	}
	tx.RequireStack(s)
	return nil
}
