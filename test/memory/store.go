// Package memory has a store, blobs and a cloud for tests that need neither a disk nor a network.
package memory

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"muster/events"
	"muster/shared/ports"
)

// Store is a ports.Store. Callers must not change the data that they give or get.
type Store struct {
	stream func([]events.Event)

	mu sync.Mutex
	// partitions keep their records in order of Sort.
	partitions map[string][]ports.Record
}

// NewStore returns an empty store, which passes each commit's events to stream.
func NewStore(stream func([]events.Event)) *Store {
	return &Store{stream: stream, partitions: map[string][]ports.Record{}}
}

func (s *Store) find(key ports.Key) (place int, found bool) {
	return slices.BinarySearchFunc(s.partitions[key.Partition], key.Sort, func(r ports.Record, sort string) int { return strings.Compare(r.Sort, sort) })
}

func (s *Store) record(key ports.Key) ports.Record {
	if n, found := s.find(key); found {
		return s.partitions[key.Partition][n]
	}
	return ports.Record{Key: key}
}

// Get implements ports.Store.
func (s *Store) Get(_ context.Context, key ports.Key) (ports.Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.record(key)
	if r.Version == 0 {
		return r, ports.ErrNotFound
	}
	return r, nil
}

// List implements ports.Store.
func (s *Store) List(_ context.Context, q ports.Query) (found []ports.Record, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	each, beyond := slices.All(s.partitions[q.Partition]), 1
	if q.Descending {
		each, beyond = slices.Backward(s.partitions[q.Partition]), -1
	}
	for _, r := range each {
		if strings.HasPrefix(r.Sort, q.Prefix) && (q.After == "" || strings.Compare(r.Sort, q.After) == beyond) {
			if found = append(found, r); len(found) == q.Limit {
				break
			}
		}
	}
	return found, nil
}

// Scan implements ports.Store.
func (s *Store) Scan(_ context.Context, after ports.Key, limit int) (page []ports.Record, next ports.Key, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := 0
	for _, partition := range slices.Sorted(maps.Keys(s.partitions)) {
		for _, r := range s.partitions[partition] {
			if partition < after.Partition || partition == after.Partition && r.Sort <= after.Sort {
				continue
			}
			page = append(page, r)
			if size += len(r.Data); len(page) == limit || size >= ports.ScanBytes {
				return page, r.Key, nil
			}
		}
	}
	return page, next, nil
}

// Commit implements ports.Store.
func (s *Store) Commit(_ context.Context, writes []ports.Write, announce []events.Event) error {
	if err := ports.CheckCommit(writes); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range writes {
		if w.Expect != ports.AnyVersion && w.Expect != s.record(w.Key).Version {
			return ports.ErrConflict
		}
	}
	for _, w := range writes {
		records, r := s.partitions[w.Partition], ports.Record{Key: w.Key, Version: w.NextVersion(), Data: w.Data}
		switch n, found := s.find(w.Key); {
		case w.Action == ports.Put && found:
			records[n] = r
		case w.Action == ports.Put:
			s.partitions[w.Partition] = slices.Insert(records, n, r)
		case w.Action == ports.Delete && found:
			s.partitions[w.Partition] = slices.Delete(records, n, n+1)
		}
	}
	if len(announce) > 0 {
		s.stream(announce)
	}
	return nil
}
