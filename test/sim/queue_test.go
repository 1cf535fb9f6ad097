package sim

import (
	"context"
	"slices"
	"time"

	"muster/events"
	"muster/shared/ports"
)

// queue feeds a handler as Lambda's pollers do, from SQS or from the table's stream.
type queue struct {
	w             *world
	name          string
	handler       ports.Handler
	batch, atOnce int

	ready []message
	// polling says that a step will take a batch, and busy counts the batches that are being handled.
	polling bool
	busy    int
}

type message struct {
	events.Event
	receives int
	// outages is the plane's count when the message was sent.
	outages int
}

const maxReceives = 12

// Send implements ports.Queue.
func (q *queue) Send(ctx context.Context, hints []events.Event, delay time.Duration) error {
	if len(hints) == 0 {
		return nil
	}
	return q.w.call(ctx, call{"send", q.name, messageTime, callUnheard}, func() error {
		q.w.meter.queueCalls += (len(hints) + 9) / 10
		q.put(hints, (delay + time.Second - 1).Truncate(time.Second))
		return nil
	})
}

func (q *queue) put(batch []events.Event, delay time.Duration) {
	w := q.w
	for _, e := range batch {
		m := message{Event: e, outages: w.outages}
		switch {
		case w.strikes(messageDropped, q.name, string(e.Type)):
			continue
		case w.strikes(messageLate, q.name, string(e.Type)):
			q.arrive(m, delay+w.between(0, pick(w, 2*time.Second, 90*time.Second)))
			continue
		case w.strikes(messageDoubled, q.name, string(e.Type)):
			q.arrive(m, delay+w.between(0, pick(w, 100*time.Millisecond, time.Minute)))
		}
		q.arrive(m, delay)
	}
}

func (q *queue) arrive(m message, delay time.Duration) {
	q.w.after(delay+q.w.between(5*time.Millisecond, 50*time.Millisecond), func() {
		q.ready = append(q.ready, m)
		q.poll()
	})
}

func (q *queue) poll() {
	if q.polling || q.busy == q.atOnce || len(q.ready) == 0 {
		return
	}
	q.polling = true
	q.w.after(q.w.between(0, 30*time.Millisecond), func() {
		n := min(q.batch, len(q.ready))
		taken := slices.DeleteFunc(slices.Clone(q.ready[:n]), func(m message) bool { return q.w.served && m.outages != q.w.outages })
		q.ready, q.polling = q.ready[n:], false
		if len(taken) > 0 {
			q.deliver(taken)
		}
		q.poll()
	})
}

func (q *queue) deliver(taken []message) {
	w, handler, batch := q.w, q.handler, make([]events.Event, len(taken))
	for n, m := range taken {
		batch[n] = m.Event
	}
	if q != w.stream {
		w.meter.queueCalls += 2 // to receive and to delete
	}
	w.meter.handled += len(taken)
	q.busy++
	var errs []error
	w.invoke(q.name, func(ctx context.Context) { errs = handler.Handle(ctx, batch) }, func(returned bool) {
		q.busy--
		for n, m := range taken {
			switch m.receives++; {
			case returned && errs[n] == nil:
			case m.receives == maxReceives:
				w.note(q.name, "gives up on a %s", m.Type)
			case returned:
				q.arrive(m, min(time.Second<<(m.receives-1), time.Minute))
			default:
				q.arrive(m, w.between(time.Second, 6*time.Minute)) // the visibility timeout at most
			}
		}
		q.poll()
	})
}
