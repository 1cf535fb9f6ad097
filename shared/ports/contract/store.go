// Package contract holds one test suite for each port. Every adapter passes the same suite.
package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/events"
	"muster/shared/ports"
)

// Hint makes an event that a test can tell by its name.
func Hint(name string) events.Event {
	return events.New(events.Hinted, time.Unix(1e9, 0), events.Hint{Version: events.Version, StackID: name})
}

// nameOf is the inverse of Hint.
func nameOf(t *testing.T, e events.Event) string {
	t.Helper()
	hint, err := events.Decode[events.Hint](e)
	must(t, err)
	return hint.StackID
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func key(sort string) ports.Key { return ports.Key{Partition: "p", Sort: sort} }

func put(sort string, expect int64, data string) ports.Write {
	return ports.Write{Key: key(sort), Expect: expect, Data: []byte(data)}
}

type storeUnderTest struct {
	*testing.T
	ports.Store
	// streamed returns all the events that have been handed to the relay.
	streamed func() []events.Event
}

func (s storeUnderTest) commit(want error, writes ...ports.Write) {
	s.Helper()
	if err := s.Commit(s.Context(), writes, nil); !errors.Is(err, want) {
		s.Fatalf("committing: got %v, want %v", err, want)
	}
}

// holds checks a record; version 0 means that there is none.
func (s storeUnderTest) holds(sort string, version int64, data string) {
	s.Helper()
	r, err := s.Get(s.Context(), key(sort))
	if version == 0 && errors.Is(err, ports.ErrNotFound) {
		return
	}
	if err != nil || r.Key != key(sort) || r.Version != version || string(r.Data) != data {
		s.Fatalf("%s is version %d of %.40q (%v), want version %d of %.40q", sort, r.Version, r.Data, err, version, data)
	}
}

// Store tests a ports.Store. open returns an empty one, and a way to read its stream.
func Store(t *testing.T, open func(*testing.T) (ports.Store, func() []events.Event)) {
	for name, test := range map[string]func(storeUnderTest){
		"versions guard every action":       versionsGuard,
		"a commit is all or nothing":        allOrNothing,
		"lists are ordered and continue":    lists,
		"a list is not cut short by size":   longList,
		"a scan finds each record once":     scans,
		"concurrent commits lose no update": noLostUpdate,
		"limits are refused":                limits,
	} {
		t.Run(name, func(t *testing.T) {
			store, streamed := open(t)
			test(storeUnderTest{t, store, streamed})
		})
	}
}

func versionsGuard(s storeUnderTest) {
	s.holds("a", 0, "")
	s.commit(ports.ErrConflict, put("a", 1, "1"))
	s.commit(nil, put("a", 0, "1"))
	s.commit(ports.ErrConflict, put("a", 0, "2"))
	s.commit(nil, put("a", 1, `"ü"`))
	s.holds("a", 2, `"ü"`)
	s.commit(ports.ErrConflict, ports.Write{Key: key("a"), Action: ports.Check, Expect: 1})
	s.commit(nil, ports.Write{Key: key("a"), Action: ports.Check, Expect: 2}, ports.Write{Key: key("b"), Action: ports.Check})
	s.commit(ports.ErrConflict, ports.Write{Key: key("a"), Action: ports.Delete, Expect: 1})
	s.commit(nil, ports.Write{Key: key("a"), Action: ports.Delete, Expect: 2})
	s.holds("a", 0, "")
	s.commit(nil, put("b", ports.AnyVersion, "1"), ports.Write{Key: key("a"), Action: ports.Delete, Expect: ports.AnyVersion})
	s.commit(nil, put("b", ports.AnyVersion, "2"))
	s.holds("b", 1, "2")
}

func allOrNothing(s storeUnderTest) {
	if err := s.Commit(s.Context(), []ports.Write{put("a", 0, "1"), put("b", 7, "1")}, []events.Event{Hint("lost")}); !errors.Is(err, ports.ErrConflict) {
		s.Fatalf("got %v, want a conflict", err)
	}
	s.holds("a", 0, "")
	must(s.T, s.Commit(s.Context(), []ports.Write{put("a", 0, "1"), put("b", 0, "2")}, []events.Event{Hint("one"), Hint("two")}))
	s.holds("b", 1, "2")
	var names []string
	for _, e := range s.streamed() {
		names = append(names, nameOf(s.T, e))
	}
	if !slices.Equal(names, []string{"one", "two"}) {
		s.Errorf("the stream has %v", names)
	}
}

func lists(s storeUnderTest) {
	s.commit(nil, put("a", 0, "1"), put("x#2", 0, "1"), put("x#1", 0, "1"), put("x#10", 0, "1"), put("y", 0, "1"),
		ports.Write{Key: ports.Key{Partition: "pp", Sort: "x#0"}, Data: []byte("1")})
	for want, q := range map[string]ports.Query{
		"a x#1 x#10 x#2 y": {},
		"y x#2 x#10 x#1 a": {Descending: true},
		"x#1 x#10 x#2":     {Prefix: "x#"},
		"x#1 x#10":         {Prefix: "x#", Limit: 2},
		"x#10 x#2":         {Prefix: "x#", After: "x#1"},
		"x#2 x#10":         {Prefix: "x#", Descending: true, Limit: 2},
		"x#10 x#1":         {Prefix: "x#", Descending: true, After: "x#2"},
		"x#2 y":            {After: "x#11"},
		"":                 {Prefix: "z"},
	} {
		q.Partition = "p"
		found, err := s.List(s.Context(), q)
		must(s.T, err)
		var got []string
		for _, r := range found {
			got = append(got, r.Sort)
		}
		if strings.Join(got, " ") != want {
			s.Errorf("%+v gave %v, want %s", q, got, want)
		}
	}
}

func longList(s storeUnderTest) {
	big := `"` + strings.Repeat("x", 300<<10) + `"`
	for n := range 5 {
		s.commit(nil, put(fmt.Sprint(n), 0, big))
	}
	found, err := s.List(s.Context(), ports.Query{Partition: "p"})
	if err != nil || len(found) != 5 || string(found[4].Data) != big {
		s.Fatalf("got %d of 5 records: %v", len(found), err)
	}
}

func scans(s storeUnderTest) {
	var want []string
	for n := range 9 {
		w := ports.Write{Key: ports.Key{Partition: fmt.Sprint("p", n%3), Sort: fmt.Sprint(n)}, Data: []byte(strings.Repeat("1", 300<<10))}
		must(s.T, s.Commit(s.Context(), []ports.Write{w}, []events.Event{Hint("no record")}))
		want = append(want, fmt.Sprint(w.Key, 1, len(w.Data)))
	}
	slices.Sort(want)
	for _, limit := range []int{2, 100} {
		var got []string
		for after, more := (ports.Key{}), true; more; more = after != (ports.Key{}) {
			page, next, err := s.Scan(s.Context(), after, limit)
			must(s.T, err)
			if after = next; len(page) > min(limit, 4) {
				s.Errorf("a page has %d records of 300 KiB, with a limit of %d", len(page), limit)
			}
			for _, r := range page {
				got = append(got, fmt.Sprint(r.Key, r.Version, len(r.Data)))
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			s.Errorf("pages of %d gave %v, want %v", limit, got, want)
		}
	}
}

func noLostUpdate(s storeUnderTest) {
	const writers, rounds = 4, 5
	s.commit(nil, put("n", 0, ""))
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for done := 0; done < rounds; {
				r, err := s.Get(s.Context(), key("n"))
				if err == nil {
					err = s.Commit(s.Context(), []ports.Write{put("n", r.Version, string(r.Data)+"1")}, nil)
				}
				if err == nil {
					done++
				} else if !errors.Is(err, ports.ErrConflict) {
					s.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	s.holds("n", writers*rounds+1, strings.Repeat("1", writers*rounds))
}

func limits(s storeUnderTest) {
	var many []ports.Write
	for n := range ports.MaxWrites + 1 {
		many = append(many, put(fmt.Sprint(n), 0, "1"))
	}
	for name, writes := range map[string][]ports.Write{
		"too many":  many,
		"twice":     {put("0", 0, "1"), put("0", 0, "1")},
		"too large": {put("0", 0, strings.Repeat("1", ports.MaxRecordBytes+1))},
	} {
		if err := s.Commit(s.Context(), writes, nil); err == nil || errors.Is(err, ports.ErrConflict) {
			s.Errorf("%s: got %v", name, err)
		}
	}
	s.holds("0", 0, "")
}
