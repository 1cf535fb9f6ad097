package records

import (
	"context"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

var backupsKey = ports.Key{Partition: string(housekeeping), Sort: "backups"}

// Backups is what an installation knows of its own backups. It is in none of them.
type Backups struct {
	lifecycle.Stored
	// LastAt is the moment of the newest backup that was written and checked, whoever made it.
	LastAt time.Time `json:"last_at,omitzero"`
	// Every is the interval of `muster serve`'s schedule, if it has one. DueAt is when the next should begin.
	Every time.Duration `json:"every,omitempty"`
	DueAt time.Time     `json:"due_at,omitzero"`
	// Problem is why the last scheduled backup failed, if it did.
	Problem string `json:"problem,omitempty"`
}

// backupGrace is how long a scheduled backup may take before it counts as overdue.
const backupGrace = time.Hour

// Overdue reports whether the schedule should have made another by now.
func (b Backups) Overdue(now time.Time) bool { return b.Every > 0 && now.Sub(b.DueAt) > backupGrace }

// Backups reads that record.
func (db DB) Backups(ctx context.Context) (Backups, error) {
	return getOrZero[Backups](ctx, db, backupsKey)
}

// ChangeBackups rewrites it, if change makes a difference.
func (db DB) ChangeBackups(ctx context.Context, change func(*Backups)) error {
	return Retry(ctx, func() error {
		before, err := db.Backups(ctx)
		after := before
		if change(&after); err != nil || after == before {
			return err
		}
		var tx Tx
		tx.put(backupsKey, before.Version, after)
		return db.Commit(ctx, &tx)
	})
}
