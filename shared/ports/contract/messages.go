package contract

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"muster/events"
	"muster/shared/ports"
)

// Receiver takes at least one message from a queue, waiting for it if need be.
type Receiver func() []events.Event

func (r Receiver) take(n int) (all []events.Event) {
	for len(all) < n {
		all = append(all, r()...)
	}
	return all
}

func hints(n int) (batch []events.Event, names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("h%02d", i))
		batch = append(batch, Hint(names[i]))
	}
	return batch, names
}

func wantNames(t *testing.T, got []events.Event, want ...string) {
	t.Helper()
	var names []string
	for _, e := range got {
		names = append(names, nameOf(t, e))
	}
	if slices.Sort(names); !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

// Queue tests an empty ports.Queue.
func Queue(t *testing.T, queue ports.Queue, receive Receiver) {
	must(t, queue.Send(t.Context(), nil, 0))
	must(t, queue.Send(t.Context(), []events.Event{Hint("held back")}, ports.MaxDelay))
	batch, names := hints(23) // more than fit in one call
	must(t, queue.Send(t.Context(), batch, 0))
	got := receive.take(len(batch))
	wantNames(t, got, names...)
	if e := got[0]; e.Source != events.Source || e.Type != events.Hinted || !e.Time.Equal(batch[0].Time) {
		t.Errorf("the envelope changed to %+v", e)
	}
	must(t, queue.Send(t.Context(), []events.Event{Hint("soon")}, time.Millisecond))
	wantNames(t, receive.take(1), "soon")
}

// Bus tests a ports.Bus that is wired to empty queues by ports.Routes.
func Bus(t *testing.T, bus ports.Bus, queues map[string]Receiver) {
	must(t, bus.Publish(t.Context(), nil))
	kinds := []events.Type{events.RosterChanged, events.CommandIssued, events.CommandEnded, events.Hinted}
	batch, names := hints(23) // more than fit in one call
	for n := range batch {
		batch[n].Type = kinds[n%len(kinds)]
	}
	must(t, bus.Publish(t.Context(), batch))
	for queue, routed := range ports.Routes() {
		var want []string
		for n, e := range batch {
			if slices.Contains(routed, e.Type) {
				want = append(want, names[n])
			}
		}
		wantNames(t, queues[queue].take(len(want)), want...)
	}
}

// Backlog tests an empty ports.Backlog. bury gives it a dead letter, and receive reads its live queue.
func Backlog(t *testing.T, backlog ports.Backlog, bury func(events.Event), receive Receiver) {
	batch, names := hints(13)
	for _, e := range batch {
		bury(e)
	}
	sift := func(decide func(name string) ports.Fate) (shown []events.Event) {
		must(t, backlog.Sift(t.Context(), func(letter ports.DeadLetter) ports.Fate {
			if letter.ID == "" || letter.SentAt.IsZero() || letter.Body == "" || letter.Event == nil {
				t.Fatalf("the letter lacks something: %+v", letter)
			}
			shown = append(shown, *letter.Event)
			return decide(nameOf(t, *letter.Event))
		}))
		return shown
	}
	if shown := sift(func(string) ports.Fate { return ports.Stop }); len(shown) != 1 {
		t.Errorf("after Stop, %d letters were shown", len(shown))
	}
	wantNames(t, sift(func(name string) ports.Fate {
		return map[string]ports.Fate{"h00": ports.Resend, "h01": ports.Drop}[name]
	}), names...)
	if waiting, dead, err := backlog.Depth(t.Context()); waiting != 1 || dead != 11 || err != nil {
		t.Errorf("%d wait and %d are dead (%v)", waiting, dead, err)
	}
	wantNames(t, receive.take(1), "h00")
	wantNames(t, sift(func(string) ports.Fate { return ports.Keep }), names[2:]...)
}
