package records

import (
	"context"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

func tokenKey(id string) ports.Key { return ports.Key{Partition: "tokens", Sort: id} }

// Token reads a join token.
func (db DB) Token(ctx context.Context, id string) (lifecycle.Token, error) {
	return get[lifecycle.Token](ctx, db, tokenKey(id))
}

// Tokens lists the join tokens of all stacks.
func (db DB) Tokens(ctx context.Context, page Page) ([]lifecycle.Token, string, error) {
	return list[lifecycle.Token](ctx, db, ports.Query{Partition: tokenKey("").Partition}, page)
}

// PutToken stores a join token.
func (tx *Tx) PutToken(t lifecycle.Token) { tx.put(tokenKey(t.ID), t.Version, t) }

// DeleteToken revokes a join token.
func (tx *Tx) DeleteToken(t lifecycle.Token) { tx.delete(tokenKey(t.ID), t.Version) }
