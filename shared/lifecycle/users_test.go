package lifecycle

import (
	"testing"
	"time"

	"muster/shared/protocol"
)

func (h *host) changeUsers() *host {
	h.stack.Access.Revision++
	return h
}

func TestUsersReachEveryHostThatCanHear(t *testing.T) {
	for _, status := range []Status{Registered, Online, SetupFailed} {
		hostIn(t, status).queued().changeUsers().advance().queued(protocol.SyncUsers).run(protocol.Succeeded).is(status).queued()
	}
}

func TestSetupBringsTheUsersThatItStartedWith(t *testing.T) {
	hostIn(t, Registering).changeUsers().run(protocol.Succeeded).queued()
	hostIn(t, Registering).start().changeUsers().finish(protocol.Succeeded).queued(protocol.SyncUsers)
}

func TestAChangeDuringASyncGetsAnother(t *testing.T) {
	hostIn(t, Online).changeUsers().advance().start().changeUsers().finish(protocol.Succeeded).queued(protocol.SyncUsers)
}

func TestAFailedSyncWaitsForTheNextChange(t *testing.T) {
	hostIn(t, Online).changeUsers().advance().run(protocol.Failed).is(Online).queued().changeUsers().advance().queued(protocol.SyncUsers)
}

func TestNoSyncWhileTheStepIsOff(t *testing.T) {
	h := hostIn(t, Online)
	h.stack.Settings.Core = map[string]bool{protocol.UsersStep: false}
	h.changeUsers().advance().queued()
}

func TestASyncOvertakesWhatHasNotStarted(t *testing.T) {
	h := hostIn(t, Online)
	h.watch.Number++
	h.advance().changeUsers().advance().queued(protocol.SyncUsers, protocol.Configure).start().after(10 * time.Minute)
	h.finish(protocol.Succeeded)
	if c := h.next(); c.Type != protocol.Configure || c.Reissues > 0 {
		t.Errorf("the command that was overtaken became %+v", c)
	}
}

func TestASilentHostGetsItsUsersWhenItIsHeard(t *testing.T) {
	for _, status := range []Status{Online, SetupFailed, ConnectionLost} {
		h := hostIn(t, status).changeUsers().advance()
		for range maxReissues + 1 {
			h.after(4 * time.Minute)
		}
		h.queued()
		h.seen = h.now.Add(time.Second)
		h.after(time.Second).queued(protocol.SyncUsers)
	}
}

func TestTheSweepMakesUpForALostHintAtUsers(t *testing.T) {
	h := hostIn(t, Registered).changeUsers()
	view := StackView{Stack: h.stack, Rows: []Row{h.instance.Row()}}
	first := LookAt(view, h.now)
	equal(t, "the first look", first.Due, "i")
	view.Watch = first.Watch
	equal(t, "another look", LookAt(view, h.now).Due)
	view.Seen = map[string]time.Time{"i": h.now}
	equal(t, "the sweep", LookAt(view, h.now).Due, "i")
}
