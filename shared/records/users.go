package records

import (
	"context"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

const profilePrefix = "profile#"

var uidsKey = ports.Key{Partition: "users", Sort: "uids"}

func profileKey(arn string) ports.Key {
	return ports.Key{Partition: uidsKey.Partition, Sort: profilePrefix + arn}
}

// UIDs remembers the last UID that was given out. Whoever takes a UID or a name
// reads it before the profiles and writes it back, so that no two take the same.
type UIDs struct {
	lifecycle.Stored
	Last int `json:"last"`
}

// UIDs reads that record.
func (db DB) UIDs(ctx context.Context) (UIDs, error) { return getOrZero[UIDs](ctx, db, uidsKey) }

// PutUIDs replaces it.
func (tx *Tx) PutUIDs(u UIDs) { tx.put(uidsKey, u.Version, u) }

// Profile reads a user's profile.
func (db DB) Profile(ctx context.Context, arn string) (lifecycle.Profile, error) {
	return get[lifecycle.Profile](ctx, db, profileKey(arn))
}

// Profiles lists the profiles in order of ARN.
func (db DB) Profiles(ctx context.Context, page Page) ([]lifecycle.Profile, string, error) {
	return list[lifecycle.Profile](ctx, db, ports.Query{Partition: uidsKey.Partition, Prefix: profilePrefix}, page)
}

// PutProfile stores a profile.
func (tx *Tx) PutProfile(p lifecycle.Profile) { tx.put(profileKey(p.ARN), p.Version, p) }

func (tx *Tx) DeleteProfile(p lifecycle.Profile) { tx.delete(profileKey(p.ARN), p.Version) }
