package lifecycle

import (
	"errors"
	"testing"
	"time"

	"muster/shared/protocol"
)

func TestAnAgentIsHeardAfterTheClockIsSetBack(t *testing.T) {
	var contact Contact
	hear := func(stamp int64, now time.Time, want error) {
		t.Helper()
		next, err := contact.Hear(Instance{Machine: "m"}, protocol.Signature{Machine: "m", Session: "s", Stamp: stamp}, now)
		if contact = next; !errors.Is(err, want) {
			t.Fatalf("%v at %v: got %v, want %v", time.UnixMicro(stamp), now, err, want)
		}
	}
	back := epoch.Add(-3 * time.Hour)
	hear(epoch.UnixMicro(), epoch, nil)
	hear(epoch.Add(time.Minute).UnixMicro(), back, nil)
	hear(epoch.Add(time.Hour).UnixMicro(), back, ErrStale)
	hear(contact.FreshStamp(back), back, nil)
	for _, now := range []time.Time{back, epoch} { // a replay stays one
		hear(epoch.UnixMicro(), now, ErrStale)
	}
}

func TestSilenceIsJudgedAfreshAfterTheClockIsSetBack(t *testing.T) {
	v := published(onlineRows(3))
	v.Plane.StartedAt = epoch
	sweeps(&v, epoch, 10, 3)
	due, now := sweeps(&v, epoch.Add(-3*time.Hour), 5, 2)
	equal(t, "due within a timeout of the step", due)
	due, _ = sweeps(&v, now, 1, 2)
	equal(t, "due after it", due, "h2")
}

func TestAWaveDoesNotWaitForAClockThatWasSetBack(t *testing.T) {
	v, back := published(onlineRows(2)), epoch.Add(-3*time.Hour)
	v.Rows = append(v.Rows, onlineRow("late", back))
	if look := LookAt(v, back); look.Watch.Number != 2 {
		t.Errorf("the roster is %d, and the next look at %v", look.Watch.Number, look.Watch.WakeAt)
	}
}
