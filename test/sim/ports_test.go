package sim

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/events"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/sealed"
	"muster/test/memory"
)

// The least time that a call takes, by service.
const (
	storeTime   = 2500 * time.Microsecond
	messageTime = 10 * time.Millisecond
	blobTime    = 15 * time.Millisecond
	ec2Time     = 100 * time.Millisecond
	networkTime = 10 * time.Millisecond
)

// fetch is world.call for a call with a result.
func fetch[T any](ctx context.Context, w *world, c call, effect func() (T, error)) (result T, err error) {
	err = w.call(ctx, c, func() (err error) {
		result, err = effect()
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

type store struct{ w *world }

// uuidClock is the part of a version 7 UUID that rises for as long as the process lives, and so differs when a seed is played again.
var uuidClock = regexp.MustCompile(`-[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-`)

// subjectOf names a key in a call. The key of an activity entry, and of a snapshot's copy of one, ends in such a UUID.
func subjectOf(key ports.Key) string {
	subject := key.Partition + "/" + key.Sort
	if strings.Contains(subject, "activity#") {
		return uuidClock.ReplaceAllString(subject, "-")
	}
	return subject
}

func (s store) Get(ctx context.Context, key ports.Key) (ports.Record, error) {
	return fetch(ctx, s.w, call{"get", subjectOf(key), storeTime, ""}, func() (ports.Record, error) {
		r, err := s.w.store.Get(ctx, key)
		s.w.meter.read(ctx, r)
		return r, err
	})
}

func (s store) List(ctx context.Context, q ports.Query) ([]ports.Record, error) {
	return fetch(ctx, s.w, call{"list", q.Partition, storeTime, ""}, func() ([]ports.Record, error) {
		found, err := s.w.store.List(ctx, q)
		s.w.meter.read(ctx, found...)
		return found, err
	})
}

func (s store) Scan(ctx context.Context, after ports.Key, limit int) (page []ports.Record, next ports.Key, err error) {
	page, err = fetch(ctx, s.w, call{"scan", after.Partition, storeTime, ""}, func() (found []ports.Record, err error) {
		if s.w.reading != nil && s.w.oracle.actor == "api" {
			found, next = s.w.scanInPieces(after)
		} else {
			found, next, err = s.w.store.Scan(ctx, after, limit)
		}
		s.w.meter.read(ctx, found...)
		return found, err
	})
	return page, next, err
}

func (s store) Commit(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	c := call{"commit", "", storeTime, commitUnheard}
	if len(writes) > 0 {
		c.subject = subjectOf(writes[0].Key)
	}
	return s.w.call(ctx, c, func() error {
		if s.overlaps(ctx, writes) {
			return ports.ErrConflict
		}
		s.w.meter.wrote(writes, announce)
		if err := s.w.store.Commit(ctx, writes, announce); err != nil {
			s.w.reached[lostRace]++
			return err
		}
		for _, write := range writes {
			s.w.digest.Write(write.Data)
		}
		s.w.oracle.committed(writes)
		s.w.committedWhileReading(ctx, writes)
		return nil
	})
}

// hold is a transaction's on an item.
type hold struct {
	by    any
	until time.Duration
}

// overlaps reports whether another's transaction has one of the items in hand. DynamoDB then cancels this one, even if both only check the item.
func (s store) overlaps(ctx context.Context, writes []ports.Write) bool {
	w, by := s.w, ctx.Value(invocationKey{})
	if by == nil || w.served || w.rates[commitOverlaps] == 0 {
		return false
	}
	for _, write := range writes {
		if h := w.holds[write.Key]; h.by != by && w.now() < h.until && w.strikes(commitOverlaps, "store", write.Partition) {
			return true
		}
	}
	for _, write := range writes {
		w.holds[write.Key] = hold{by, w.now() + 20*time.Millisecond}
	}
	return false
}

// lostRace counts the commits that show handlers to have been interleaved.
const lostRace = "commit lost a race"

// blobs signs URLs without a call, as S3's client does.
type blobs struct {
	*memory.Blobs
	w *world
}

func (b blobs) Put(ctx context.Context, key string, data []byte) error {
	return b.w.call(ctx, call{"put blob", key, blobTime, callUnheard}, func() error {
		b.w.meter.blobCalls++
		return b.Blobs.Put(ctx, key, data)
	})
}

func (b blobs) Delete(ctx context.Context, keys []string) error {
	return b.w.call(ctx, call{"delete blobs", "", blobTime, callUnheard}, func() error { return b.Blobs.Delete(ctx, keys) })
}

func readBlobs[T any](ctx context.Context, w *world, verb, key string, read func() (T, error)) (T, error) {
	return fetch(ctx, w, call{verb, key, blobTime, ""}, func() (T, error) {
		w.meter.blobCalls++
		return read()
	})
}

func (b blobs) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	return readBlobs(ctx, b.w, "open blob", key, func() (io.ReadCloser, error) { return b.Blobs.Open(ctx, key) })
}

func (b blobs) List(ctx context.Context, prefix string) ([]string, error) {
	return readBlobs(ctx, b.w, "list blobs", prefix, func() ([]string, error) { return b.Blobs.List(ctx, prefix) })
}

func (b blobs) Scan(ctx context.Context, prefix, after string, limit int) ([]ports.BlobInfo, error) {
	return readBlobs(ctx, b.w, "scan blobs", prefix, func() ([]ports.BlobInfo, error) { return b.Blobs.Scan(ctx, prefix, after, limit) })
}

type secrets struct{ w *world }

var secretsKey = make([]byte, 32)

func (s secrets) Seal(ctx context.Context, owner string, plain []byte) ([]byte, error) {
	return fetch(ctx, s.w, call{"seal", owner, messageTime, ""}, func() ([]byte, error) { return sealed.Seal(secretsKey, nil, owner, plain) })
}

func (s secrets) Open(ctx context.Context, owner string, data []byte) ([]byte, error) {
	return fetch(ctx, s.w, call{"unseal", owner, messageTime, ""}, func() ([]byte, error) {
		return sealed.Open(data, owner, func([]byte) ([]byte, error) { return secretsKey, nil })
	})
}

type bus struct{ w *world }

var routes = ports.Routes()

func (b bus) Publish(ctx context.Context, batch []events.Event) error {
	return b.w.call(ctx, call{"publish", "", messageTime, callUnheard}, func() error {
		b.w.meter.events += len(batch)
		for _, e := range batch {
			for _, name := range []string{ports.LifecycleQueue, ports.DispatchQueue, ports.ComputeQueue} {
				if slices.Contains(routes[name], e.Type) {
					b.w.meter.queueCalls++
					b.w.queues[name].put([]events.Event{e}, 0)
				}
			}
		}
		return nil
	})
}

type doorbell struct{ w *world }

func (d doorbell) Ring(ctx context.Context, command protocol.CommandType, doors []ports.Door) []error {
	w, errs := d.w, make([]error, len(doors))
	err := w.call(ctx, call{"ring", string(command), messageTime, callUnheard}, func() error {
		for n, door := range doors {
			w.meter.rings++
			switch i := w.oracle.instances[door.InstanceID]; {
			case w.strikes(ringFailed, "dispatch", i.Hostname):
				errs[n] = errInjected
			case w.strikes(ringLost, "dispatch", i.Hostname):
			case w.served:
				w.doorbell.Ring(ctx, command, doors[n:n+1])
			case i.host != nil:
				w.after(w.between(200*time.Millisecond, 1500*time.Millisecond), i.host.ring)
			}
		}
		return nil
	})
	if err != nil {
		return slices.Repeat([]error{err}, len(doors))
	}
	return errs
}
