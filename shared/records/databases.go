package records

import (
	"context"

	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/protocol"
)

// Database is a stack's registration of one.
type Database struct {
	lifecycle.Stored
	protocol.Database
	StackID        string `json:"stack_id"`
	SealedPassword []byte `json:"sealed_password"`
}

func databaseKey(stackID, arn string) ports.Key {
	return ports.Key{Partition: "databases#" + stackID, Sort: arn}
}
func databaseClaim(arn string) ports.Key {
	return ports.Key{Partition: "database#" + arn, Sort: "stack"}
}

// Database reads a registration.
func (db DB) Database(ctx context.Context, arn string) (Database, error) {
	stackID, err := get[string](ctx, db, databaseClaim(arn))
	if err != nil {
		return Database{}, err
	}
	return get[Database](ctx, db, databaseKey(stackID, arn))
}

// Databases lists a stack's, in order of ARN.
func (db DB) Databases(ctx context.Context, stackID string) ([]Database, error) {
	all, _, err := list[Database](ctx, db, ports.Query{Partition: databaseKey(stackID, "").Partition}, Page{})
	return all, err
}

// PutDatabase stores a registration. A new one conflicts if any stack has that database.
func (tx *Tx) PutDatabase(d Database) {
	if tx.put(databaseKey(d.StackID, d.ARN), d.Version, d); d.Version == 0 {
		tx.put(databaseClaim(d.ARN), 0, d.StackID)
	}
}

// DeleteDatabase ends a registration.
func (tx *Tx) DeleteDatabase(d Database) {
	tx.delete(databaseKey(d.StackID, d.ARN), d.Version)
	tx.delete(databaseClaim(d.ARN), ports.AnyVersion)
}
