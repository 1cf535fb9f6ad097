package records

import (
	"context"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

// declaredKey is by hostname, so that instances that come and go leave one record between them.
func declaredKey(stackID, hostname string) ports.Key {
	return ports.Key{Partition: "declared#" + stackID, Sort: strings.ToLower(hostname)}
}

// Declare notes that a stack file made this instance, and so may delete it.
func (tx *Tx) Declare(i lifecycle.Instance) {
	tx.put(declaredKey(i.StackID, i.Hostname), ports.AnyVersion, i.ID)
}

// Declared returns the IDs of the instances that stack files made. Some may be deleted.
func (db DB) Declared(ctx context.Context, stackID string) (map[string]bool, error) {
	ids, _, err := list[string](ctx, db, ports.Query{Partition: declaredKey(stackID, "").Partition}, Page{})
	declared := make(map[string]bool, len(ids))
	for _, id := range ids {
		declared[id] = true
	}
	return declared, err
}
