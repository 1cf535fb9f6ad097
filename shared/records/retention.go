package records

import (
	"context"
	"errors"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

// RoundInterval is the least time between the beginnings of two rounds of retention.
const RoundInterval = 24 * time.Hour

// pagesAtOnce bounds one call of Tidy, in pages of up to 1,000 records or blobs.
const pagesAtOnce = 5

var roundKey = ports.Key{Partition: string(housekeeping), Sort: "round"}

// round is how far retention has come. A round goes through all the records, and then through all the blobs.
type round struct {
	lifecycle.Stored
	BeganAt time.Time `json:"began_at"`
	// Previous is when the last round began.
	Previous time.Time `json:"previous,omitzero"`
	Stage    stage     `json:"stage,omitempty"`
	Cursor   string    `json:"cursor,omitempty"`
}

type stage string

const (
	atRecords stage = "records"
	atBlobs   stage = "blobs"
	atRest    stage = ""
)

// Tidy does a bounded share of retention's daily round. Between rounds, it costs one small read.
// If it fails or is cut off, the next call goes on from the last page that was done.
func (db DB) Tidy(ctx context.Context, now func() time.Time) error {
	r, err := getOrZero[round](ctx, db, roundKey)
	// A clock that was set back must not put the next round off.
	if err != nil || r.Stage == atRest && now().Sub(r.BeganAt).Abs() < RoundInterval {
		return err
	}
	if err := db.notWhileRestoring(ctx); err != nil {
		return ports.UnlessMissing(err)
	}
	named, err := getOrZero[marks](ctx, db, marksKey)
	if err != nil {
		return err
	}
	if r.Stage == atRest {
		r = round{Stored: r.Stored, BeganAt: now(), Previous: r.BeganAt, Stage: atRecords}
		named = marks{Before: named.Now}
	}
	j := newJudge(db, now())
	for page, more := 0, true; page < pagesAtOnce && more && r.Stage != atRest; page++ {
		var tx Tx
		following := atRest
		if r.Stage == atRecords {
			following = atBlobs
			r.Cursor, err = j.tidyRecords(ctx, r.Cursor, &named)
			tx.put(marksKey, ports.AnyVersion, named)
		} else {
			r.Cursor, more, err = j.tidyBlobs(ctx, r, named)
		}
		if err != nil {
			return err
		}
		if r.Cursor == "" {
			r.Stage = following
		}
		tx.put(roundKey, r.Version, r)
		if err := db.Commit(ctx, &tx); err != nil {
			return unlessOvertaken(err)
		}
		r.Version++
	}
	return nil
}

// tidyRecords deletes what has expired of one page, and marks the blobs that the page names.
func (j *judge) tidyRecords(ctx context.Context, cursor string, named *marks) (next string, err error) {
	page, next, err := j.db.scan(ctx, cursor, recordsPerPage)
	if err != nil {
		return "", err
	}
	var tx Tx
	for _, r := range page {
		k, owner := kindOf(r.Key)
		if k == housekeeping {
			continue
		}
		// What a record of a newer format names is not known, so the round must not go on.
		if err := readable(r); err != nil && k != ofSnapshot {
			return "", err
		}
		expired, err := j.expire(ctx, &tx, k, owner, r)
		// Any other record may change before its deletion, and then still needs its blobs.
		if err == nil && (!expired || k != aConfiguration) {
			err = named.add(k, r)
		}
		if err != nil {
			return "", err
		}
		if tx.Room() < mostWritesToExpire {
			if err := unlessOvertaken(j.db.Commit(ctx, &tx)); err != nil {
				return "", err
			}
			tx = Tx{}
		}
	}
	return next, unlessOvertaken(j.db.Commit(ctx, &tx))
}

// unlessOvertaken leaves what has changed meanwhile to a later run.
func unlessOvertaken(err error) error {
	if errors.Is(err, ports.ErrConflict) {
		return nil
	}
	return err
}
