package ports

import (
	"context"
	"errors"
	"fmt"

	"muster/events"
)

// Store holds versioned records. Every read is strongly consistent, record by
// record; a List is not a snapshot.
type Store interface {
	// Get fails with ErrNotFound if there is no such record.
	Get(ctx context.Context, key Key) (Record, error)
	List(ctx context.Context, q Query) ([]Record, error)
	// Scan returns a page of all the records, in a fixed order of the store's own, and the key to go
	// on after. The zero Key begins and ends a scan. A page may be empty, and ends with the
	// record that takes it to limit records or to ScanBytes. A scan is not a snapshot.
	Scan(ctx context.Context, after Key, limit int) (page []Record, next Key, err error)
	// Commit makes all the writes, and hands the events to the relay, or does
	// nothing. It fails with ErrConflict if a version is not as expected. After
	// any other error the commit may have happened.
	Commit(ctx context.Context, writes []Write, announce []events.Event) error
}

// ErrConflict means that a record changed since it was read. Read again, and decide again.
var ErrConflict = errors.New("a record changed meanwhile")

// ErrTooManyWrites means that a commit has more than MaxWrites, and was not made.
var ErrTooManyWrites = errors.New("too many records in one commit")

// The limits of one commit.
const (
	MaxWrites      = 99 // the events take a hundredth place
	MaxRecordBytes = 380 << 10
)

// ScanBytes is the size at which a page of a Scan ends.
const ScanBytes = 1 << 20

// Key locates a record. Records of one partition are listed together, in order of Sort.
type Key struct{ Partition, Sort string }

// Record is one stored JSON document.
type Record struct {
	Key
	// Version is 1 for a new record, and rises with each write.
	Version int64
	Data    []byte
}

// Query selects records of one partition.
type Query struct {
	Partition string
	Prefix    string
	// After continues a listing from the Sort of its last record.
	After      string
	Descending bool
	// Limit is the most records to return; 0 means all.
	Limit int
}

// Action is what a Write does.
type Action int

// The actions.
const (
	Put Action = iota
	Delete
	Check // changes nothing, and only requires the version
)

// AnyVersion in a Put or Delete asks for no condition. Such a Put leaves the
// record at version 1, so use it only for records that nothing expects a version of.
const AnyVersion = -1

// Write is one step of a commit.
type Write struct {
	Key
	Action Action
	// Expect is the version that the record must have: 0 if it must not exist.
	Expect int64
	Data   []byte
}

// NextVersion is the version that a Put leaves.
func (w Write) NextVersion() int64 { return max(w.Expect, 0) + 1 }

// CheckCommit refuses a commit that DynamoDB would. Every Store calls it first.
func CheckCommit(writes []Write) error {
	if len(writes) > MaxWrites {
		return fmt.Errorf("%w: %d, past the limit of %d", ErrTooManyWrites, len(writes), MaxWrites)
	}
	seen := make(map[Key]bool, len(writes))
	for _, w := range writes {
		switch {
		case w.Partition == "" || w.Sort == "":
			return fmt.Errorf("the key %q/%q has an empty part", w.Partition, w.Sort)
		case seen[w.Key]:
			return fmt.Errorf("a commit names %s/%s twice", w.Partition, w.Sort)
		case len(w.Data) > MaxRecordBytes:
			return fmt.Errorf("the record %s/%s has %d bytes, past the limit of %d", w.Partition, w.Sort, len(w.Data), MaxRecordBytes)
		}
		seen[w.Key] = true
	}
	return nil
}
