package lifecycle

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"muster/shared/protocol"
)

// Each test here is one row of the table in docs/lifecycle.md.

func TestRow01_RegisteringSendsSetup(t *testing.T) {
	hostIn(t, Registering).queued(protocol.Setup)
}

func TestRow02_AcknowledgedSetupRunsCoreSetupOnly(t *testing.T) {
	h := hostIn(t, Registering).start().is(RunningSetup)
	if c := h.next(); len(c.Recipes) > 0 || c.CookbooksSHA256 != "" {
		t.Errorf("an unassigned instance got %v of %q", c.Recipes, c.CookbooksSHA256)
	}
}

func TestRow03_SetupWithoutLayersEndsRegistered(t *testing.T) {
	h := hostIn(t, Registering).run(protocol.Succeeded).queued()
	equal(t, "history", h.history, Registering, RunningSetup, Registered)
}

func TestRow04_FailedSetupEndsSetupFailed(t *testing.T) {
	hostIn(t, Registering).run(protocol.Failed).is(SetupFailed).queued()
	hostIn(t, Assigning).run(protocol.Failed).is(SetupFailed).queued()
	hostIn(t, Assigning).run(protocol.TimedOut).is(SetupFailed).queued()
}

func TestRow05_AssignSendsSetup(t *testing.T) {
	h := hostIn(t, Registered).must(assign).is(Assigning).queued(protocol.Setup)
	if cause := h.next().Cause; cause != "assigned to web" {
		t.Errorf("the cause is %q", cause)
	}
}

func TestRow06_AcknowledgedSetupRunsTheLayersInTheOrderAssigned(t *testing.T) {
	h := hostIn(t, Registered)
	if err := h.do(Assign(h.instance, h.stack, []string{"d", "w"}, "op", h.now)); err != nil {
		t.Fatal(err)
	}
	c := h.start().is(RunningSetup).next()
	equal(t, "run list", c.Recipes, "db::setup", "web::setup", "db::deploy", "web::deploy")
	if c.CookbooksSHA256 != "digest" {
		t.Errorf("the command records the digest %q", c.CookbooksSHA256)
	}
}

func TestRow07_SetupWithLayersEndsOnlineAndConfiguresEveryone(t *testing.T) {
	h := hostIn(t, RunningSetup).finish(protocol.Succeeded).is(Online)
	equal(t, "hinted at", h.wave(nil).Due, "i", "peer")
	equal(t, "run list", h.advance().queued(protocol.Configure).start().next().Recipes, "web::configure")
}

func TestRow08_OperatorsSetupLeavesSetupFailed(t *testing.T) {
	hostIn(t, SetupFailed).must(setup).is(RunningSetup).run(protocol.Succeeded).is(Online)
	hostIn(t, SetupFailed).must(setup).run(protocol.Failed).is(SetupFailed)
	hostIn(t, Registering).run(protocol.Failed).must(setup).run(protocol.Succeeded).is(Registered)
}

func TestRow09_UnassignWhileAssigningDropsTheSetup(t *testing.T) {
	h := hostIn(t, Assigning)
	id := h.next().ID
	h.must(unassign).is(Unassigning).queued(protocol.Shutdown)
	if c := h.commands[id]; c.Status != Skipped || h.instance.Wanted(c) {
		t.Errorf("the Setup is %s", c.Status)
	}
}

func TestRow10_UnassignDuringSetupTerminatesIt(t *testing.T) {
	h := hostIn(t, RunningSetup)
	id := h.next().ID
	h.must(unassign).is(Unassigning).queued(protocol.Shutdown)
	if c := h.commands[id]; h.instance.Wanted(c) || !strings.HasPrefix(c.Failure.Message, "terminated") {
		t.Errorf("the Setup is %s: %v", c.Status, c.Failure)
	}
}

// leaves checks that a request takes an online instance out of the roster, and that only the rest are told.
func leaves(t *testing.T, request trigger) *host {
	h := hostIn(t, Online)
	before := Peers([]Row{h.instance.Row(), onlineRow("peer", epoch)})
	h.wave(nil)
	look := h.must(request).wave(before)
	equal(t, "hinted at", look.Due, "peer")
	if look.Watch.Number != 2 || look.Watch.Cause != "web1 left" {
		t.Errorf("roster %d: %s", look.Watch.Number, look.Watch.Cause)
	}
	return h.advance()
}

func TestRow11_UnassignWhileOnlineConfiguresTheRest(t *testing.T) {
	h := leaves(t, unassign).is(Unassigning).queued(protocol.Shutdown)
	equal(t, "run list", h.start().next().Recipes, "web::shutdown")
}

func TestRow12_UnassignAfterFailedSetupSendsShutdown(t *testing.T) {
	hostIn(t, SetupFailed).must(unassign).is(Unassigning).queued(protocol.Shutdown)
}

func TestRow13_ShutdownEndsRegisteredWithoutLayers(t *testing.T) {
	h := hostIn(t, Unassigning).run(protocol.Succeeded).is(Registered)
	equal(t, "layers", h.instance.LayerIDs)
}

var liveStatuses = []Status{Registering, RunningSetup, Registered, SetupFailed, Assigning, Online, Unassigning, Deregistering, ConnectionLost}

func TestRow14_DeregisterFromAnyStatus(t *testing.T) {
	for _, status := range liveStatuses {
		hostIn(t, status).must(deregister).is(Deregistering).queued(protocol.Deregister)
	}
	leaves(t, deregister).is(Deregistering)
}

func TestRow15_AcknowledgedDeregisterEndsDeleted(t *testing.T) {
	h := hostIn(t, Deregistering)
	id := h.next().ID
	h.start().is(Deleted).queued()
	if c := h.commands[id]; c.Status != Successful || len(c.Recipes) > 0 {
		t.Errorf("the Deregister is %s, with %v", c.Status, c.Recipes)
	}
}

func TestEveryOtherRequestIsRefused(t *testing.T) {
	allowed := map[Status][]trigger{
		Registering:    {deregister},
		RunningSetup:   {unassign, deregister},
		Registered:     {assign, deregister},
		SetupFailed:    {setup, unassign, deregister},
		Assigning:      {unassign, deregister},
		Online:         {setup, unassign, deregister},
		Unassigning:    {deregister},
		Deregistering:  {deregister},
		ConnectionLost: {unassign, deregister},
		Deleted:        {},
	}
	for _, status := range append(liveStatuses, Deleted) {
		for _, request := range []trigger{assign, setup, unassign, deregister} {
			t.Run(string(status)+"/"+string(request), func(t *testing.T) {
				err := hostIn(t, status).request(request)
				if slices.Contains(allowed[status], request) {
					if err != nil {
						t.Fatal(err)
					}
					return
				}
				var refusal Refusal
				if !errors.As(err, &refusal) || !strings.Contains(err.Error(), "its status is "+string(status)) {
					t.Fatalf("got %v, want a refusal that names the status", err)
				}
				_, offered, _ := strings.Cut(err.Error(), "allowed from "+string(status)+": ")
				var want []string
				for _, other := range allowed[status] {
					want = append(want, string(other))
				}
				if offered != strings.Join(want, ", ") {
					t.Errorf("the refusal %q should offer %v", err, want)
				}
			})
		}
	}
}
