// Package records keeps the lifecycle's records in a store and its big things in
// blobs. It alone knows the keys and the stored format.
package records

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"muster/events"
	"muster/shared/ports"
)

// format is the version of every record and JSON blob that this package writes.
const format = 2

// DB reads and writes records. Reads fail with ports.ErrNotFound where there is no such record.
type DB struct {
	Store ports.Store
	Blobs ports.Blobs
}

type envelope[T any] struct {
	Format int `json:"format"`
	Record T   `json:"record"`
}

func encode[T any](record T) []byte {
	data, err := json.Marshal(envelope[T]{format, record})
	if err != nil {
		panic(err) // records hold only strings, numbers and times
	}
	return data
}

func decode[T any](name string, data []byte) (T, error) {
	var e envelope[T]
	err := json.Unmarshal(data, &e)
	switch {
	case e.Format > format:
		return e.Record, ports.NewerFormat(name, e.Format, format)
	case err != nil:
		return e.Record, fmt.Errorf("%s %w: %w", name, ports.ErrDamaged, err)
	}
	return e.Record, migrate(&e.Record, e.Format, data)
}

func open[T any](r ports.Record) (T, error) {
	record, err := decode[T]("the record "+r.Partition+"/"+r.Sort, r.Data)
	if versioned, ok := any(&record).(interface{ SetVersion(int64) }); ok {
		versioned.SetVersion(r.Version)
	}
	return record, err
}

// maxKeyBytes is far above any key that Muster makes, and below the stores' limits.
// Keys come from requests, so a longer or an empty one simply names nothing.
const maxKeyBytes = 512

func get[T any](ctx context.Context, db DB, key ports.Key) (T, error) {
	var none T
	if key.Sort == "" || len(key.Partition)+len(key.Sort) > maxKeyBytes {
		return none, ports.ErrNotFound
	}
	r, err := db.Store.Get(ctx, key)
	if err != nil {
		return none, err
	}
	return open[T](r)
}

// getOrZero is get for a record that starts out as its zero value.
func getOrZero[T any](ctx context.Context, db DB, key ports.Key) (T, error) {
	record, err := get[T](ctx, db, key)
	if errors.Is(err, ports.ErrNotFound) {
		err = nil
	}
	return record, err
}

// Page selects part of a list. Its zero value selects all.
type Page struct {
	// After is the cursor that the previous page returned.
	After string
	Limit int
}

// list returns one page, and the cursor of the next, or "" if this is the last.
func list[T any](ctx context.Context, db DB, q ports.Query, page Page) ([]T, string, error) {
	if len(q.Partition)+len(page.After) > maxKeyBytes {
		return nil, "", nil
	}
	if page.After != "" {
		q.After = q.Prefix + page.After
	}
	if page.Limit > 0 {
		q.Limit = page.Limit + 1
	}
	found, err := db.Store.List(ctx, q)
	if err != nil {
		return nil, "", err
	}
	cursor := ""
	if page.Limit > 0 && len(found) > page.Limit {
		found = found[:page.Limit]
		cursor = found[page.Limit-1].Sort[len(q.Prefix):]
	}
	records := make([]T, len(found))
	for n, r := range found {
		if records[n], err = open[T](r); err != nil {
			return nil, "", err
		}
	}
	return records, cursor, nil
}

// Tx gathers the writes and events of one commit. Its zero value is empty.
type Tx struct {
	writes []ports.Write
	events []events.Event
}

// write adds a write. A later one for the same key replaces the content, and keeps the condition.
func (tx *Tx) write(w ports.Write) {
	for n, earlier := range tx.writes {
		if earlier.Key == w.Key {
			w.Expect = earlier.Expect
			tx.writes[n] = w
			return
		}
	}
	tx.writes = append(tx.writes, w)
}

func (tx *Tx) put(key ports.Key, expect int64, record any) {
	tx.write(ports.Write{Key: key, Action: ports.Put, Expect: expect, Data: encode(record)})
}

func (tx *Tx) delete(key ports.Key, expect int64) {
	tx.write(ports.Write{Key: key, Action: ports.Delete, Expect: expect})
}

// Changes reports whether the commit would write anything, beyond checking versions.
func (tx *Tx) Changes() bool {
	return slices.ContainsFunc(tx.writes, func(w ports.Write) bool { return w.Action != ports.Check })
}

// Room is how many more writes the commit can hold.
func (tx *Tx) Room() int { return ports.MaxWrites - len(tx.writes) }

// Announce adds events to the commit.
func (tx *Tx) Announce(batch ...events.Event) { tx.events = append(tx.events, batch...) }

// Commit makes the writes and announces the events, all or none.
func (db DB) Commit(ctx context.Context, tx *Tx) error {
	if len(tx.writes)+len(tx.events) == 0 {
		return nil
	}
	return db.commitWithCopies(ctx, tx)
}

// Retry runs attempt, which reads, decides and commits, until it does not lose a
// race. It gives up within about a second, with ports.ErrConflict.
func Retry(ctx context.Context, attempt func() error) error {
	const tries = 30
	for try := 1; ; try++ {
		err := attempt()
		if !errors.Is(err, ports.ErrConflict) || try == tries {
			return err
		}
		if try < 3 {
			continue
		}
		var jitter [1]byte
		_, _ = rand.Read(jitter[:]) // it never fails, and unlike math/rand, a simulation can seed it
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Duration(try) * 5 * time.Millisecond * time.Duration(jitter[0]) / 256):
		}
	}
}
