package functions_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"muster/functions/compute"
	rules "muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
)

var plain = machine.Spec{AMI: "ami-1", InstanceType: "t4g.small"}

func plainWith(over machine.Spec) machine.Spec { return machine.Overlay(plain, over) }

func TestALaunchedInstanceIsStartedStoppedAndDeleted(t *testing.T) {
	for _, lossy := range []bool{false, true} {
		s := newSite(t)
		wait := s.run
		if s.lossy = lossy; lossy {
			wait = func() { s.minutes(12) }
		}
		s.create(plainWith(machine.Spec{SourceDestCheck: new(false)}), "web1")
		wait()
		s.wentThrough("web1", "stopped requested pending booting running_setup online")
		s.did("launch web1, modify source-dest-check, setup web1, configure web1")
		if self := s.agents["i-1"].last().Self; self.EC2.InstanceID != "i-1" || self.PrivateIP != "192.0.2.1" || s.instance("web1").Enrolment.NodeID() != "i-1" {
			t.Errorf("the instance is known as %+v", self)
		}
		s.request("web1", stopGently)
		wait()
		s.request("web1", rules.Start)
		wait()
		s.wentThrough("web1", "shutting_down stopping stopped requested pending booting running_setup online")
		s.did("shutdown web1, stop i-1, start i-1, setup web1")
		s.request("web1", stopGently)
		wait()
		s.request("web1", rules.Delete)
		wait()
		s.wentThrough("web1", "stopped terminating terminated deleted")
		s.did("shutdown web1, stop i-1, terminate i-1")
	}
}

func TestEachKindOfInstanceRefusesTheOthersRequests(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	host, launched := map[string]string{"InstanceId": s.joined("host").sig.InstanceID}, map[string]string{"InstanceId": s.instance("web1").ID}
	for _, operation := range []string{"StartInstance", "StopInstance", "RebootInstance", "DeleteInstance"} {
		s.refused(s.call(operation, host), "host: it is a registered host")
	}
	s.refused(s.call("UnassignInstance", launched), "cannot unassign web1: Muster launched it")
	s.refused(s.call("DeregisterInstance", launched), "cannot deregister web1: Muster launched it")
	s.refused(s.call("AssignInstance", operator.AssignInstanceRequest{InstanceId: launched["InstanceId"], LayerIds: []string{s.layers["db"]}}), "cannot assign web1: Muster launched it")
	s.refused(s.call("DeleteInstance", launched), "its status is online; allowed from online: stop, reboot, setup, update")
	s.refused(s.call("StartInstance", launched), "cannot start web1: its status is online")
}

func TestARefusedLaunchEndsInStartFailedWithTheReason(t *testing.T) {
	s := newSite(t)
	s.failing["launch"] = &ports.Refusal{Code: "InsufficientInstanceCapacity", Message: "none left"}
	s.create(plain, "web1")
	s.minutes(3)
	s.has("web1", rules.StartFailed, "InsufficientInstanceCapacity: none left")
	s.did("launch web1")
	clear(s.failing)
	s.request("web1", rules.Start)
	s.run()
	s.has("web1", rules.Online, "")
}

func TestAPassingFaultIsTriedAgainAFewTimesAndThenByTheSweep(t *testing.T) {
	s := newSite(t)
	s.failing["launch"] = errors.New("throttled")
	s.create(plain, "web1")
	s.settle()
	s.log = nil
	for range 200 {
		s.now = s.now.Add(time.Second)
		s.settle()
	}
	if len(s.log) != 6 {
		t.Errorf("without a sweep, it tried %d more times, want 6", len(s.log))
	}
	s.minutes(12)
	s.has("web1", rules.StartFailed, "raise settings.boot-timeout; the last error was: cannot launch the machine: throttled")
}

func TestAnUnknownProfileIsGivenTimeToPropagate(t *testing.T) {
	s := newSite(t)
	s.failing["launch"] = ports.ErrPropagating
	s.create(plain, "web1")
	s.minutes(4)
	s.has("web1", rules.Requested, "")
	s.minutes(2)
	s.has("web1", rules.StartFailed, ports.ErrPropagating.Error())
}

func TestComplaint15BootingEndsWhenTheAgentNeverChecksIn(t *testing.T) {
	s := newSite(t)
	s.mute = true
	s.create(plain, "web1")
	s.minutes(14)
	s.has("web1", rules.Booting, "")
	s.minutes(2)
	s.has("web1", rules.StartFailed, "the agent never checked in within 15m0s")
	s.has("web1", rules.StartFailed, "settings.boot-timeout")
	s.mute = false
	s.request("web1", rules.Start)
	s.run()
	s.did("launch web1, setup web1")
}

func TestAStopDrainsAndTellsThePeersBeforeShutdown(t *testing.T) {
	s := newSite(t).online(plain, "web1", "web2")
	s.balance("tg")
	s.minutes(1)
	slices.Sort(s.log)
	s.did("join tg i-1, join tg i-2")
	s.draining = true
	s.request("web1", stopGently)
	s.minutes(5)
	s.has("web1", rules.ShuttingDown, "")
	s.did("leave tg i-1, configure web2")
	s.draining = false
	s.minutes(3)
	s.request("web1", rules.Start)
	s.run()
	s.did("shutdown web1, stop i-1, start i-1, setup web1, join tg i-1")

	s.draining = true
	s.request("web1", stopGently)
	s.minutes(18)
	s.did("leave tg i-1, shutdown web1, stop i-1")
}

func TestAGroupThatRefusesIsShownAndAskedAgain(t *testing.T) {
	s := newSite(t)
	s.balance("a", "b")
	s.failing["join a"] = &ports.Refusal{Code: "TargetGroupNotFound"}
	s.create(plain, "web1")
	s.run()
	s.has("web1", rules.Online, "cannot join the target group a: TargetGroupNotFound")
	if !slices.Contains(s.log, "join b i-1") {
		t.Errorf("the other group was not joined: %q", s.log)
	}
	clear(s.failing)
	s.minutes(1)
	if l := s.instance("web1").Launched; l.Failure != "" || !l.Memberships[0].Joined {
		t.Errorf("got %+v", l)
	}
}

func TestAPassingFaultAfterALongRestIsTriedAgain(t *testing.T) {
	s := newSite(t)
	s.balance("tg")
	s.online(plain, "web1").minutes(20)
	s.failing["leave"] = errors.New("throttled")
	s.balance()
	s.minutes(2)
	clear(s.failing)
	s.log = nil
	s.minutes(2)
	s.did("leave tg i-1")
}

func TestASpotWarningRunsShutdownWithoutWaitingForTheDraining(t *testing.T) {
	s := newSite(t)
	s.balance("tg")
	s.online(plain, "web1", "web2")
	s.draining, s.failing["stop"] = true, &ports.Refusal{Code: "UnsupportedOperation"}
	s.tell(compute.SpotWarning, "i-1")
	s.tell(compute.SpotWarning, "i-of-somebody-else")
	s.settle()
	s.run()
	s.did("leave tg i-1, shutdown web1, stop i-1")
	s.slow.Machines["i-1"].InstanceState = machine.StateShuttingDown
	s.run()
	if i := s.has("web1", rules.Stopped, "EC2 terminated i-1"); !i.Launched.Unasked {
		t.Errorf("got %+v", i.Launched)
	}
}

func TestAMachineThatGoesDownUnaskedIsStoppedAndCanBeHealed(t *testing.T) {
	s := newSite(t)
	s.balance("tg")
	s.online(plain, "web1", "web2")
	s.slow.Machines["i-1"].InstanceState = machine.StateStopping
	s.run()
	s.has("web1", rules.Stopped, "EC2 stopped i-1, which Muster had not asked for")
	s.did("leave tg i-1, configure web2")
	s.request("web1", rules.Heal)
	s.run()
	s.request("web1", rules.Heal)
	s.run()
	s.did("start i-1, setup web1, join tg i-1, leave tg i-1, shutdown web1, stop i-1, start i-1, setup web1, join tg i-1")

	delete(s.slow.Machines, "i-1") // and EC2's event is lost
	s.minutes(7)
	s.has("web1", rules.Stopped, "EC2 terminated i-1")
	s.request("web1", rules.Heal)
	s.run()
	s.did("leave tg i-1, launch web1, setup web1, join tg i-3")
}

func TestARebootRunsNoRecipeAndTellsNoPeer(t *testing.T) {
	s := newSite(t).online(plain, "web1", "web2")
	s.request("web1", rules.Reboot)
	s.minutes(2)
	s.has("web1", rules.Rebooting, "")
	s.agents["i-1"].sig.Session = "rebooted"
	s.run()
	s.wentThrough("web1", "online rebooting online")
	if !slices.Equal(s.log, []string{"reboot i-1"}) {
		t.Errorf("got %q", s.log)
	}
	s.request("web1", rules.Reboot)
	s.minutes(16)
	s.wentThrough("web1", "rebooting connection_lost online")
}

func TestTypeAndUserDataShareOneStopAndAStoppedMachineStaysStopped(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	s.change(machine.Spec{InstanceType: "t4g.large", UserData: "#!/bin/sh", DisableAPIStop: new(true)}, "web1")
	s.run()
	s.did("shutdown web1, stop i-1, modify instance-type, modify user-data, modify disable-api-stop, start i-1, setup web1")
	s.change(machine.Spec{InstanceType: "t4g.nano"}, "web1")
	s.has("web1", rules.Online, "its machine has disable-api-stop")
	s.change(machine.Spec{InstanceType: "t4g.large", DisableAPIStop: new(false)}, "web1")
	s.request("web1", stopGently)
	s.run()
	s.change(machine.Spec{InstanceType: "t4g.nano"}, "web1")
	s.run()
	s.change(machine.Spec{AMI: "ami-2"}, "web1")
	s.run()
	s.did("modify disable-api-stop, shutdown web1, stop i-1, modify instance-type, terminate i-1")
	if i := s.has("web1", rules.Stopped, ""); i.UnderWay() != "" {
		t.Errorf("still under way: %s", i.UnderWay())
	}
}

func TestAChangeThatNoReadShowsIsMadeOnce(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	s.change(machine.Spec{MetadataOptions: &machine.MetadataOptions{HTTPEndpoint: "enabled", HTTPTokens: "required"}}, "web1")
	s.minutes(2)
	s.did("modify metadata-options.http-endpoint")
}

func TestOtherLayersTakeAStopAndAStart(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	ask[operator.Accepted](s.world, "UpdateInstance", operator.UpdateInstanceRequest{InstanceId: s.instance("web1").ID, LayerIds: []string{s.layers["db"]}})
	s.run()
	s.did("shutdown web1, stop i-1, start i-1, setup web1")
	for _, run := range s.agents["i-1"].runs[2:] {
		if want := map[bool]string{true: "web", false: "db"}[run.Type == protocol.Shutdown]; run.Self.LayerIDs[0] != s.layers[want] {
			t.Errorf("%s did not run in the layer %s", run.Type, want)
		}
	}
}

func TestAReplacementRevokesTheOldKeyAndToken(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	first := s.launches["i-1"].Join.Token
	s.refused(s.agent("other").register(first), "is used up")
	decoded[protocol.RegisterReply](s.world, s.agents["i-1"].register(first))
	s.change(machine.Spec{AMI: "ami-2"}, "web1")
	s.run()
	s.did("shutdown web1, terminate i-1, launch web1, setup web1")
	s.refused(s.agents["i-1"].post(protocol.PathHeartbeat, protocol.HeartbeatRequest{}), "signature")
	s.refused(s.agents["i-1"].register(first), "wrong, or was revoked")
}

func TestAProtectedMachineIsDeletedOnlyByForce(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	s.slow.Machines["i-1"].Spec.DisableAPITermination = new(true)
	s.request("web1", rules.Retire)
	s.run()
	s.has("web1", rules.Online, "protected by disable-api-termination")
	s.request("web1", stopGently)
	s.run()
	s.request("web1", rules.Delete)
	s.run()
	s.has("web1", rules.Stopped, "force-destroy")
	s.did("shutdown web1, stop i-1")
	s.change(machine.Spec{ForceDestroy: new(true)}, "web1")
	s.request("web1", rules.Delete)
	s.run()
	s.has("web1", rules.Deleted, "")
	s.did("terminate i-1")
}

func TestOneMachineOfALayerIsDisruptedAtATime(t *testing.T) {
	s := newSite(t)
	s.balance("tg")
	s.online(plain, "web1", "web2", "web3")
	s.request("web1", rules.Retire)
	s.change(machine.Spec{InstanceType: "t4g.large"}, "web2", "web3")
	for range 40 {
		s.tick()
		away := slices.DeleteFunc([]string{"web1", "web2", "web3"}, func(name string) bool {
			return slices.Contains([]rules.Status{rules.Online, rules.Deleted}, s.instance(name).Status)
		})
		if len(away) > 1 {
			t.Fatalf("%q are away at once", away)
		}
	}
	s.has("web1", rules.Deleted, "")
	for _, name := range []string{"web2", "web3"} {
		if i := s.has(name, rules.Online, ""); i.Launched.Applied.InstanceType != "t4g.large" || i.Launched.HasTurn || i.UnderWay() != "" {
			t.Errorf("%s has %+v", name, i.Launched)
		}
	}
}

func TestARollingChangeHaltsAtAFailureAndGoesOnWhenThatIsMended(t *testing.T) {
	s := newSite(t).online(plain, "web1", "web2")
	s.failing["launch"] = &ports.Refusal{Code: "InvalidAMIID.NotFound"}
	s.change(machine.Spec{AMI: "ami-2"}, "web1", "web2")
	s.minutes(20)
	s.has("web1", rules.StartFailed, "InvalidAMIID.NotFound")
	s.has("web2", rules.Online, "halted, because the change to web1 failed")
	s.did("shutdown web1, terminate i-1, launch web1")
	clear(s.failing)
	s.change(machine.Spec{AMI: "ami-3"}, "web1", "web2")
	s.run()
	s.did("launch web1, setup web1, shutdown web2, terminate i-2, launch web2, setup web2")
}

func TestStoppingTheFailedMachineDoesNotEndTheHalt(t *testing.T) {
	s := newSite(t).online(plain, "web1", "web2")
	s.failing["launch"] = &ports.Refusal{Code: "InvalidAMIID.NotFound"}
	s.change(machine.Spec{AMI: "ami-2"}, "web1", "web2")
	s.minutes(20)
	s.did("shutdown web1, terminate i-1, launch web1")
	s.request("web1", stopGently)
	s.minutes(5)
	s.has("web1", rules.Stopped, "")
	s.has("web2", rules.Online, "halted, because the change to web1 failed")
}

func TestApplyMendsWhatWasDoneToAnIdleMachineAndThenPlansNothing(t *testing.T) {
	for name, c := range map[string]struct {
		// asked says whether Muster stopped the machine.
		asked  bool
		meddle func(s *site, r *operator.ApplyStackRequest)
		action string
		ends   rules.Status
	}{
		"started":                               {true, func(s *site, _ *operator.ApplyStackRequest) { s.must(s.cloud.Start(t.Context(), "i-1")) }, operator.Restart, rules.Stopped},
		"terminated":                            {true, func(s *site, _ *operator.ApplyStackRequest) { s.must(s.cloud.Terminate(t.Context(), "i-1", false)) }, operator.Update, rules.Stopped},
		"stopped, and then given another image": {false, func(_ *site, r *operator.ApplyStackRequest) { r.Instances[0].Ec2.AMI = "ami-2" }, operator.Replace, rules.Online},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			request := s.declaring(1, plain)
			apply := func(dry bool) []operator.Change {
				request.DryRun = dry
				defer s.run()
				return decoded[operator.ApplyStackResult](s.world, s.call("ApplyStack", request)).Changes
			}
			if apply(false); c.asked {
				s.request("web1", stopGently)
			} else {
				s.must(s.cloud.Stop(t.Context(), "i-1"))
				s.tell(compute.StateChanged, "i-1")
			}
			s.minutes(3)
			c.meddle(s, &request)
			s.slow.GoOn() // and EC2's event is lost
			if changes := apply(false); len(changes) != 1 || changes[0].Action != c.action {
				t.Errorf("applied %+v", changes)
			}
			s.has("web1", c.ends, "")
			if changes := apply(true); len(changes) > 0 {
				t.Errorf("the second plan is %+v", changes)
			}
		})
	}
}
