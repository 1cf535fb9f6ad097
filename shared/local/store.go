// Package local implements the ports in one process, on a bbolt file and a folder.
package local

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"muster/events"
	"muster/shared/ports"
)

// storeFormat is the version of the file's layout: one bucket, whose keys are the
// partition, a zero byte and the sort key, and whose values are an 8-byte version and the data.
const storeFormat = 1

var (
	recordsBucket = []byte("records")
	metaBucket    = []byte("meta")
	formatKey     = []byte("format")
)

// Store is a ports.Store on a bbolt file. Commit returns only once the write is on disk.
//
// A commit's events are streamed from memory. A crash can lose them, which does no
// harm, as they are hints and a server sweeps when it starts.
type Store struct {
	db     *bolt.DB
	stream func([]events.Event)

	writing chan struct{} // filled by the one caller that writes everyone's pending commits
	mu      sync.Mutex
	pending []*commit
}

type commit struct {
	writes []ports.Write
	err    error
	done   chan struct{}
}

// OpenStore opens or creates the file at path. It passes each commit's events to stream.
func OpenStore(path string, stream func([]events.Event)) (*Store, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: 2 * time.Second, FreelistType: bolt.FreelistMapType})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is in use by another muster serve; stop that one, or choose another --data", path)
	} else if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	if err := db.Update(prepare); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return &Store{db: db, stream: stream, writing: make(chan struct{}, 1)}, nil
}

func prepare(tx *bolt.Tx) error {
	meta, err := tx.CreateBucketIfNotExists(metaBucket)
	if err != nil {
		return err
	}
	want := strconv.Itoa(storeFormat)
	if found := meta.Get(formatKey); found != nil && string(found) != want {
		return fmt.Errorf("it has format %s, and this Muster reads up to format %s; upgrade Muster", found, want)
	}
	if _, err := tx.CreateBucketIfNotExists(recordsBucket); err != nil {
		return err
	}
	return meta.Put(formatKey, []byte(want))
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

func boltKey(partition, sort string) []byte { return []byte(partition + "\x00" + sort) }

func versionOf(value []byte) int64 {
	if value == nil {
		return 0
	}
	return int64(binary.BigEndian.Uint64(value))
}

// Get implements ports.Store.
func (s *Store) Get(_ context.Context, key ports.Key) (ports.Record, error) {
	record := ports.Record{Key: key}
	err := s.db.View(func(tx *bolt.Tx) error {
		value := tx.Bucket(recordsBucket).Get(boltKey(key.Partition, key.Sort))
		if value == nil {
			return ports.ErrNotFound
		}
		record.Version, record.Data = versionOf(value), bytes.Clone(value[8:])
		return nil
	})
	return record, err
}

// List implements ports.Store.
func (s *Store) List(_ context.Context, q ports.Query) ([]ports.Record, error) {
	var found []ports.Record
	err := s.db.View(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(recordsBucket).Cursor()
		key, value, step := seek(cursor, q)
		for prefix := boltKey(q.Partition, q.Prefix); bytes.HasPrefix(key, prefix); key, value = step() {
			found = append(found, ports.Record{
				Key:     ports.Key{Partition: q.Partition, Sort: string(key[len(q.Partition)+1:])},
				Version: versionOf(value), Data: bytes.Clone(value[8:]),
			})
			if len(found) == q.Limit {
				break
			}
		}
		return nil
	})
	return found, err
}

// Scan implements ports.Store.
func (s *Store) Scan(_ context.Context, after ports.Key, limit int) (page []ports.Record, next ports.Key, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		cursor, size := tx.Bucket(recordsBucket).Cursor(), 0
		for key, value := cursor.Seek(boltKey(after.Partition, after.Sort+"\x00")); key != nil; key, value = cursor.Next() {
			partition, sort, _ := strings.Cut(string(key), "\x00")
			r := ports.Record{Key: ports.Key{Partition: partition, Sort: sort}, Version: versionOf(value), Data: bytes.Clone(value[8:])}
			page = append(page, r)
			if size += len(key) + len(value); len(page) == limit || size >= ports.ScanBytes {
				next = r.Key
				break
			}
		}
		return nil
	})
	return page, next, err
}

// seek puts the cursor on the query's first record, and returns the way to the next.
func seek(cursor *bolt.Cursor, q ports.Query) (key, value []byte, step func() ([]byte, []byte)) {
	if !q.Descending {
		from := q.Prefix
		if q.After != "" {
			from = q.After + "\x00"
		}
		key, value = cursor.Seek(boltKey(q.Partition, from))
		return key, value, cursor.Next
	}
	before := q.Prefix + "\xff" // no UTF-8 text has this byte
	if q.After != "" {
		before = q.After
	}
	if key, _ = cursor.Seek(boltKey(q.Partition, before)); key == nil {
		key, value = cursor.Last()
	} else {
		key, value = cursor.Prev()
	}
	return key, value, cursor.Prev
}

// Commit implements ports.Store. Commits that arrive while the disk is busy share the next sync.
func (s *Store) Commit(_ context.Context, writes []ports.Write, announce []events.Event) error {
	if err := ports.CheckCommit(writes); err != nil {
		return err
	}
	mine := &commit{writes: writes, done: make(chan struct{})}
	s.mu.Lock()
	s.pending = append(s.pending, mine)
	s.mu.Unlock()

	select {
	case <-mine.done: // in another caller's sync
	case s.writing <- struct{}{}:
		s.flush()
		<-s.writing
	}

	if mine.err == nil && len(announce) > 0 {
		s.stream(announce)
	}
	return mine.err
}

func (s *Store) flush() {
	s.mu.Lock()
	batch := s.pending
	s.pending = nil
	s.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	defer func() {
		for _, c := range batch {
			close(c.done)
		}
	}()
	nothing := errors.New("nothing to write")
	err := s.db.Update(func(tx *bolt.Tx) error {
		bucket, outcome := tx.Bucket(recordsBucket), nothing
		for _, c := range batch {
			if c.err = check(bucket, c.writes); c.err != nil {
				continue
			}
			if outcome = apply(bucket, c.writes); outcome != nil {
				break
			}
		}
		return outcome
	})
	if err != nil && !errors.Is(err, nothing) {
		for _, c := range batch {
			c.err = fmt.Errorf("writing %s: %w", s.db.Path(), err)
		}
	}
}

func check(bucket *bolt.Bucket, writes []ports.Write) error {
	for _, w := range writes {
		if w.Expect != ports.AnyVersion && w.Expect != versionOf(bucket.Get(boltKey(w.Partition, w.Sort))) {
			return ports.ErrConflict
		}
	}
	return nil
}

func apply(bucket *bolt.Bucket, writes []ports.Write) (err error) {
	for _, w := range writes {
		switch key := boltKey(w.Partition, w.Sort); w.Action {
		case ports.Put:
			err = bucket.Put(key, append(binary.BigEndian.AppendUint64(nil, uint64(w.NextVersion())), w.Data...))
		case ports.Delete:
			err = bucket.Delete(key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
