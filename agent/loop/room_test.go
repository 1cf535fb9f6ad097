package loop

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"muster/shared/protocol"
)

func TestACommandWaitsForRoomUntilItsTimeLimit(t *testing.T) {
	for fullFor, want := range map[time.Duration]struct {
		trace   string
		outcome protocol.Outcome
	}{
		9 * time.Minute:  {"ack a, ack a, run a", protocol.Succeeded},
		11 * time.Minute: {"ack a", protocol.TimedOut},
	} {
		synctest.Test(t, func(t *testing.T) {
			w, began := newWorld(setup("a")), time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			err := Run(ctx, Config{
				Server: w, Runner: w, Journal: w, Log: slog.New(slog.DiscardHandler), Facts: func() protocol.Facts { return protocol.Facts{} },
				Room: func() error {
					if time.Since(began) < fullFor {
						return errors.New("the disk is full")
					}
					return nil
				},
			})
			got := w.results["a"]
			if err != nil || strings.Join(w.trace, ", ") != want.trace || got.Outcome != want.outcome ||
				got.Failure != nil && got.Failure.Message != "nothing ran: the disk is full" {
				t.Errorf("full for %v: got %v, %q, %+v", fullFor, err, w.trace, got)
			}
		})
	}
}

func TestABlobWaitsForRoomOnTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(setup("a"))
		w.faults["put"] = slices.Repeat([]error{refusal(protocol.CodeUnavailable)}, 10*maxPuts)
		if err := w.runFor(time.Hour); err != nil || string(w.shipped) != "succeeded" {
			t.Errorf("got %v, and the log %q", err, w.shipped)
		}
	})
}
