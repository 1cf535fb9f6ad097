package lifecycle

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"muster/shared/protocol"
)

func onlineRows(n int) []Row {
	rows := make([]Row, n)
	for i := range rows {
		rows[i] = onlineRow(fmt.Sprint("h", i), epoch)
	}
	return rows
}

// published is a stack whose newest roster, of the epoch, has these rows.
func published(rows []Row) StackView {
	v := StackView{Stack: testStack(), Rows: rows, Plane: Plane{SweepInterval: time.Minute}}
	v.Watch, v.Previous = LookAt(v, epoch).Watch, Peers(rows)
	for n := range rows {
		rows[n].RosterTried = v.Watch.Number
	}
	return v
}

func TestAnUnchangedStackGetsNoRoster(t *testing.T) {
	if look := LookAt(published(onlineRows(3)), epoch.Add(time.Hour)); look.Watch.Number != 1 || len(look.Due)+len(look.Events) > 0 {
		t.Errorf("got %+v", look)
	}
}

func TestLeavingAndReturningBetweenLooksIsAChange(t *testing.T) {
	v := published(onlineRows(2))
	v.Rows[1].Peer.Arrivals++
	if w := LookAt(v, epoch.Add(time.Minute)).Watch; w.Number != 2 || w.Cause != "h1 came online" {
		t.Errorf("roster %d: %s", w.Number, w.Cause)
	}
}

func TestANewAddressIsAChange(t *testing.T) {
	v := published(onlineRows(2))
	v.Rows[0].Peer.PrivateIP = "192.0.2.9"
	if w := LookAt(v, epoch.Add(time.Minute)).Watch; w.Cause != "h0 changed address" {
		t.Errorf("roster %d: %s", w.Number, w.Cause)
	}
}

func TestArrivalsWaitForOthersSettingUpButDeparturesDoNot(t *testing.T) {
	v, arrival := published(onlineRows(1)), epoch.Add(time.Minute)
	busy := onlineRow("slow", arrival)
	busy.Peer.Status = string(RunningSetup)
	v.Rows = append(v.Rows, onlineRow("new", arrival), onlineRow("newer", arrival.Add(9*time.Second)), busy)

	due := arrival.Add(30 * time.Second)
	if w := LookAt(v, arrival.Add(10*time.Second)).Watch; w.Number != 1 || !w.WakeAt.Equal(due) {
		t.Errorf("roster %d, waking at %v", w.Number, w.WakeAt)
	}
	if w := LookAt(v, due).Watch; w.Number != 2 {
		t.Error("the wave did not go 30 s after the first arrival")
	}
	v.Rows = v.Rows[1:]
	if w := LookAt(v, arrival.Add(10*time.Second)).Watch; w.Cause != "new, newer came online; h0 left" {
		t.Errorf("roster %d: %s", w.Number, w.Cause)
	}
}

func TestAnOverloadedPlaneHoldsArrivalsForFiveMinutesButOnlyForSetups(t *testing.T) {
	v, arrival := published(onlineRows(1)), epoch.Add(time.Minute)
	busy := onlineRow("slow", arrival)
	busy.Peer.Status = string(RunningSetup)
	v.Rows, v.Overloaded = append(v.Rows, onlineRow("new", arrival), busy), true
	for after, want := range map[time.Duration]int64{time.Minute: 1, 299 * time.Second: 1, 5 * time.Minute: 2} {
		if w := LookAt(v, arrival.Add(after)).Watch; w.Number != want || want == 1 && !w.WakeAt.After(arrival.Add(after)) {
			t.Errorf("after %s: roster %d, waking at %v", after, w.Number, w.WakeAt)
		}
	}
	if v.Rows = v.Rows[:2]; LookAt(v, arrival.Add(time.Second)).Watch.Number != 2 {
		t.Error("the wave waited, though no host is in Setup")
	}
}

func TestWavesOfArrivalsAreSpacedBySize(t *testing.T) {
	v := published(onlineRows(99))
	v.Rows = append(v.Rows, onlineRow("new", epoch))
	if w := LookAt(v, epoch.Add(time.Second)).Watch; w.Number != 1 || w.WakeAt.Sub(epoch) != 2*time.Second {
		t.Errorf("roster %d, waking after %v", w.Number, w.WakeAt.Sub(epoch))
	}
}

func TestABurstOfHintsCostsOneLook(t *testing.T) {
	w := Watch{LookedAt: epoch, Size: 1000}
	look, wake := w.Gate(StackHints{Other: true}, epoch.Add(time.Millisecond))
	if look || wake.Sub(epoch) != 11*time.Second {
		t.Fatalf("look %v, wake after %v", look, wake.Sub(epoch))
	}
	w.WakeAt = wake
	if look, wake := w.Gate(StackHints{Other: true, Wakes: []time.Time{epoch}}, epoch.Add(5*time.Second)); look || !wake.IsZero() {
		t.Error("a later hint, or a stale wake, did more work")
	}
	if _, wake := w.Gate(StackHints{Departure: true}, epoch.Add(time.Millisecond)); wake.Sub(epoch) != time.Second {
		t.Errorf("a departure waits %v", wake.Sub(epoch))
	}
	if look, _ := w.Gate(StackHints{Wakes: []time.Time{wake}}, wake); !look {
		t.Error("the wake brought no look")
	}
}

// sweeps runs a sweep each minute, while the first `talking` instances send heartbeats.
func sweeps(v *StackView, from time.Time, minutes, talking int) (due []string, now time.Time) {
	if v.Seen == nil {
		v.Seen = map[string]time.Time{}
	}
	for minute := 1; minute <= minutes; minute++ {
		now = from.Add(time.Duration(minute) * time.Minute)
		for _, r := range v.Rows[:talking] {
			v.Seen[r.Peer.ID] = now
		}
		look := LookAt(*v, now)
		v.Watch, due = look.Watch, look.Due
	}
	return due, now
}

func TestASilentInstanceIsLostAfterFiveMinutes(t *testing.T) {
	for _, size := range []int{1, 2, 5} {
		v := published(onlineRows(size))
		due, now := sweeps(&v, epoch, 5, size-1)
		equal(t, "due after 5 minutes", due)
		due, _ = sweeps(&v, now, 1, size-1)
		equal(t, "due after 6", due, v.Rows[size-1].Peer.ID)
	}
}

func TestNoInstanceIsLostWhileItsCallsMayHaveBeenTurnedAway(t *testing.T) {
	v := published(onlineRows(5))
	v.RefusedAt = epoch.Add(4 * time.Minute)
	due, now := sweeps(&v, epoch, 8, 4)
	if len(due) > 0 {
		t.Errorf("%v are due within the timeout after a refusal", due)
	}
	if due, _ = sweeps(&v, now, 2, 4); len(due) == 0 {
		t.Error("the silent instance is not lost once that has passed")
	}
}

func TestMassSilenceRaisesAnAlarmAndDropsNobody(t *testing.T) {
	v := published(onlineRows(5))
	due, now := sweeps(&v, epoch, 60, 2)
	if len(due) > 0 || v.Watch.Alarm == "" {
		t.Fatalf("due %v, alarm %q", due, v.Watch.Alarm)
	}
	due, now = sweeps(&v, now, 4, 4)
	if len(due) > 0 || v.Watch.Alarm != "" {
		t.Fatalf("once most are back: due %v, alarm %q", due, v.Watch.Alarm)
	}
	due, _ = sweeps(&v, now, 1, 4)
	equal(t, "the straggler, after a whole timeout", due, "h4")
}

func TestAnOutageOfTheControlPlaneDropsNobody(t *testing.T) {
	v := published(onlineRows(1))
	_, now := sweeps(&v, epoch, 1, 1)
	due, now := sweeps(&v, now.Add(time.Hour), 5, 0)
	if len(due) > 0 || v.Watch.Alarm == "" {
		t.Fatalf("due %v, alarm %q", due, v.Watch.Alarm)
	}
	due, _ = sweeps(&v, now, 1, 0)
	equal(t, "still silent a whole timeout later", due, "h0")
}

func TestContactRefusesReplaysAndClones(t *testing.T) {
	var contact Contact
	hear := func(machine, session string, stamped, now time.Duration, want error) {
		t.Helper()
		sig := protocol.Signature{Machine: machine, Session: session, Stamp: epoch.Add(stamped).UnixMicro()}
		next, err := contact.Hear(Instance{Machine: "m"}, sig, epoch.Add(now))
		if !errors.Is(err, want) {
			t.Fatalf("%s/%s at %v: got %v, want %v", machine, session, stamped, err, want)
		}
		contact = next
	}
	const s = time.Second
	hear("m", "a", 2*s, 2*s, nil)
	hear("m", "a", 1*s, 2*s, nil) // overtaken
	hear("m", "a", 2*s, 3*s, ErrStale)
	hear("m", "a", time.Hour, 3*s, ErrStale)
	for n := range time.Duration(stampWindow) {
		hear("m", "a", (3+n)*s, 20*s, nil)
	}
	hear("m", "a", 2*s, 20*s, ErrStale) // forgotten, but below the floor
	hear("other", "b", 21*s, 21*s, ErrCloned)

	hear("m", "b", 30*s, 30*s, nil) // a restart, for all that anyone can tell
	hear("m", "a", 29*s, 31*s, nil) // the old process's last request
	hear("m", "b", 60*s, 60*s, nil)
	hear("m", "a", 100*s, 100*s, nil) // but it lives on
	hear("m", "b", 120*s, 120*s, ErrCloned)
	hear("m", "a", 160*s, 160*s, nil)
}
