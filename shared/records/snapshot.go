package records

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

var snapshotKey = ports.Key{Partition: string(housekeeping), Sort: "snapshot"}

// snapshot holds the records still for a backup, on a store that cannot. While it is open, the first commit
// to change a record also stores a copy of what was there, and the backup reads the copy in its place.
//
// A commit looks for the snapshot after all its other reads. One that found none has therefore seen nothing
// that the snapshot leaves out, and belongs in it even if it lands late. A Tally notices one that lands mid-scan.
type snapshot struct {
	lifecycle.Stored
	ID string `json:"id"`
	// Until is when others may close it. Whether it is open depends on the record alone, and on no clock.
	Until time.Time `json:"until"`
}

const (
	// snapshotLease is how long a backup that was killed holds up the next.
	snapshotLease = 2 * time.Minute
	// commitBytes is within DynamoDB's 4 MB for a transaction.
	commitBytes = 3 << 20
	// A snapshot's partition has the copies, and a doubt for each commit that is made apart from its copies.
	copyPrefix  = "copy#"
	doubtPrefix = "doubt#"
)

// absent is the copy of a record that did not exist.
var absent = encode[any](nil)

func (s snapshot) key(sort string) ports.Key {
	return ports.Key{Partition: string(ofSnapshot) + "#" + s.ID, Sort: sort}
}

func (s snapshot) copyKey(of ports.Key) ports.Key { return s.key(copyPrefix + cursorOf(of)) }

// original turns a copy back into the record. Its Data is nil if there was none.
func original(kept ports.Record) ports.Record {
	partition, sort, _ := strings.Cut(strings.TrimPrefix(kept.Sort, copyPrefix), "\n")
	if slices.Equal(kept.Data, absent) {
		kept.Data = nil
	}
	return ports.Record{Key: ports.Key{Partition: partition, Sort: sort}, Data: kept.Data}
}

// openSnapshot returns the zero snapshot if none is open. It closes one whose backup has gone away.
func (db DB) openSnapshot(ctx context.Context) (snapshot, error) {
	s, err := getOrZero[snapshot](ctx, db, snapshotKey)
	if err != nil || s.ID == "" || time.Until(s.Until).Abs() < 2*snapshotLease && time.Now().Before(s.Until) {
		return s, err
	}
	// Every commit under way tries this at once, and none may fail for it. The backup may also have come back.
	if err := db.closeSnapshot(ctx, s); !errors.Is(err, ports.ErrConflict) {
		return snapshot{}, err
	}
	return getOrZero[snapshot](ctx, db, snapshotKey)
}

// closeSnapshot keeps the record, so that its version never comes round again.
func (db DB) closeSnapshot(ctx context.Context, s snapshot) error {
	return db.Store.Commit(ctx, []ports.Write{{Key: snapshotKey, Expect: s.Version, Data: encode(snapshot{})}}, nil)
}

func (db DB) leaseSnapshot(ctx context.Context, s snapshot) error {
	s.Until = time.Now().Add(snapshotLease)
	return db.Store.Commit(ctx, []ports.Write{{Key: snapshotKey, Expect: s.Version, Data: encode(s)}}, nil)
}

// BeginSnapshot returns the ID of a new snapshot, or "" while another is open.
func (db DB) BeginSnapshot(ctx context.Context) (string, error) {
	s, err := db.openSnapshot(ctx)
	if err == nil && s.ID == "" {
		s, err = getOrZero[snapshot](ctx, db, snapshotKey)
	}
	if err != nil || s.ID != "" {
		return "", err
	}
	s.ID = rand.Text()
	if err := db.leaseSnapshot(ctx, s); err != nil {
		return "", unlessOvertaken(err)
	}
	return s.ID, nil
}

// stillOpen vouches for what has been read of a snapshot so far, and renews its lease.
func (db DB) stillOpen(ctx context.Context, id string) (bool, error) {
	s, err := getOrZero[snapshot](ctx, db, snapshotKey)
	if err == nil && s.ID == id && time.Until(s.Until) < snapshotLease*3/4 {
		err = unlessOvertaken(db.leaseSnapshot(ctx, s))
	}
	return s.ID == id, err
}

// EndSnapshot closes a snapshot and deletes a page of its copies. Retention deletes any that are left.
func (db DB) EndSnapshot(ctx context.Context, id string) (more bool, err error) {
	s, err := getOrZero[snapshot](ctx, db, snapshotKey)
	if err == nil && s.ID == id {
		err = db.closeSnapshot(ctx, s)
	}
	if err != nil {
		return false, err
	}
	page, err := db.Store.List(ctx, ports.Query{Partition: snapshot{ID: id}.key("").Partition, Limit: copiesPerEnd})
	if err != nil {
		return false, err
	}
	deletions := make([]ports.Write, len(page))
	for n, r := range page {
		deletions[n] = ports.Write{Key: r.Key, Action: ports.Delete, Expect: ports.AnyVersion}
	}
	for len(deletions) > 0 && err == nil {
		n, size := 0, 0
		for ; n < min(len(page), ports.MaxWrites) && size < commitBytes; n++ {
			size += len(page[n].Data)
		}
		err, more = db.Store.Commit(ctx, deletions[:n], nil), true
		deletions, page = deletions[n:], page[n:]
	}
	return more, err
}

const copiesPerEnd = 5 * ports.MaxWrites

// commitWithCopies is Store.Commit, with the copies that an open snapshot needs.
func (db DB) commitWithCopies(ctx context.Context, tx *Tx) error {
	changes := slices.DeleteFunc(slices.Clone(tx.writes), func(w ports.Write) bool {
		k, _ := kindOf(w.Key)
		return w.Action == ports.Check || !k.travels()
	})
	if len(changes) == 0 {
		return db.Store.Commit(ctx, tx.writes, tx.events)
	}
	s, err := db.openSnapshot(ctx)
	if err != nil {
		return err
	}
	if s.ID == "" {
		return db.Store.Commit(ctx, tx.writes, tx.events)
	}
	copies, err := db.missingCopies(ctx, s, changes)
	if err != nil {
		return err
	}
	if all := slices.Concat(tx.writes, copies); len(copies) == 0 || fitting(all) == len(all) {
		return db.Store.Commit(ctx, all, tx.events)
	}
	// A late commit could come between the copies and this one, and be only half in the snapshot.
	// This one would then fail, so its success is what lifts the doubt.
	doubt := ports.Write{Key: s.key(doubtPrefix + rand.Text()), Data: absent}
	for copies = slices.Insert(copies, 0, doubt); len(copies) > 0; copies = copies[fitting(copies):] {
		if err := db.Store.Commit(ctx, copies[:fitting(copies)], nil); err != nil {
			return err
		}
	}
	if err := db.Store.Commit(ctx, tx.writes, tx.events); err != nil {
		return err
	}
	// If this fails, the backup starts again. The caller's commit stands.
	_ = db.Store.Commit(ctx, []ports.Write{{Key: doubt.Key, Action: ports.Delete, Expect: ports.AnyVersion}}, nil)
	return nil
}

// fitting says how many of the writes one commit can hold.
func fitting(writes []ports.Write) (n int) {
	for size := 0; n < min(len(writes), ports.MaxWrites); n++ {
		if size += len(writes[n].Data); size > commitBytes && n > 0 {
			break
		}
	}
	return n
}

// missingCopies returns writes that conflict if another commit makes one of the copies first.
func (db DB) missingCopies(ctx context.Context, s snapshot, changes []ports.Write) ([]ports.Write, error) {
	copies, err := Each(changes, func(w ports.Write) (none ports.Write, _ error) {
		if _, err := db.Store.Get(ctx, s.copyKey(w.Key)); !errors.Is(err, ports.ErrNotFound) {
			return none, err
		}
		r, err := db.Store.Get(ctx, w.Key)
		if errors.Is(err, ports.ErrNotFound) {
			r, err = ports.Record{Data: absent}, nil
		}
		if err == nil && w.Expect != ports.AnyVersion && w.Expect != r.Version {
			err = ports.ErrConflict
		}
		return ports.Write{Key: s.copyKey(w.Key), Data: r.Data}, err
	})
	return slices.DeleteFunc(copies, func(w ports.Write) bool { return w.Sort == "" }), err
}

// copiesPerPage keeps a page of the largest records within a Lambda's memory.
const copiesPerPage = 100

// scan returns a page of the snapshot. It goes through the store, and then through the copies, which have the records that were
// deleted before the scan came to them. So a record can come twice. One without Data did not exist.
func (s snapshot) scan(ctx context.Context, db DB, cursor string) (page []ports.Record, next string, err error) {
	if after, ok := strings.CutPrefix(cursor, amongCopies); ok {
		return s.scanCopies(ctx, db, after)
	}
	if page, next, err = db.scan(ctx, cursor, recordsPerPage); err != nil {
		return nil, "", err
	}
	if next == "" {
		next = amongCopies
	}
	var partitions []string
	for _, r := range page {
		if k, _ := kindOf(r.Key); k.travels() {
			partitions = append(partitions, r.Partition)
		}
	}
	// The copies are read after the records. A record that still has none had not changed when it was read.
	found, err := Each(slices.Compact(partitions), func(partition string) ([]ports.Record, error) {
		prefix := s.key(copyPrefix + partition + "\n")
		return db.Store.List(ctx, ports.Query{Partition: prefix.Partition, Prefix: prefix.Sort})
	})
	before := map[ports.Key][]byte{}
	for _, kept := range slices.Concat(found...) {
		r := original(kept)
		before[r.Key] = r.Data
	}
	for n, r := range page {
		if data, changed := before[r.Key]; changed {
			page[n].Data = data
		}
	}
	return withinPage(page, next, "", err)
}

// amongCopies begins the cursors of a scan's second part. No partition is empty, so no other cursor begins so.
const amongCopies = "\n"

func (s snapshot) scanCopies(ctx context.Context, db DB, after string) (page []ports.Record, next string, err error) {
	if len(after) > 2*maxKeyBytes {
		return nil, "", errBadToken
	}
	q := ports.Query{Partition: s.key("").Partition, Prefix: copyPrefix, Limit: copiesPerPage}
	if after != "" {
		q.After = copyPrefix + after
	}
	page, err = db.Store.List(ctx, q)
	for n, kept := range page {
		page[n] = original(kept)
	}
	if len(page) == copiesPerPage {
		next = amongCopies + cursorOf(page[len(page)-1].Key)
	}
	return withinPage(page, next, amongCopies, err)
}

// withinPage ends a page where the store would have, since copies can be larger than the records that they replace.
func withinPage(page []ports.Record, next, part string, err error) ([]ports.Record, string, error) {
	size := 0
	for n, r := range page {
		if size += len(r.Data); size >= ports.ScanBytes && n < len(page)-1 {
			return page[:n+1], part + cursorOf(r.Key), err
		}
	}
	return page, next, err
}

// sound reports whether the pages so far can be trusted. After the last, no commit may be in doubt either.
func (s snapshot) sound(ctx context.Context, db DB, last bool) (bool, error) {
	if last {
		doubts, err := db.Store.List(ctx, ports.Query{Partition: s.key("").Partition, Prefix: doubtPrefix, Limit: 1})
		if err != nil || len(doubts) > 0 {
			return false, err
		}
	}
	return db.stillOpen(ctx, s.ID)
}

// stack reads a stack as the snapshot has it. The zero snapshot has the present.
func (s snapshot) stack(ctx context.Context, db DB, id string) (lifecycle.Stack, error) {
	now, err := db.Stack(ctx, id)
	kept, keptErr := db.Store.Get(ctx, s.copyKey(stackKey(id)))
	if errors.Is(keptErr, ports.ErrNotFound) {
		return now, err
	} else if keptErr != nil {
		return now, keptErr
	}
	return open[lifecycle.Stack](original(kept))
}
