package compute_test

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
	"muster/test/plane"
)

func plainWith(over machine.Spec) machine.Spec { return machine.Overlay(plane.Plain, over) }

func TestALaunchedInstanceIsStartedStoppedAndDeleted(t *testing.T) {
	for _, lossy := range []bool{false, true} {
		s := plane.NewSite(t)
		wait := s.Run
		if s.Lossy = lossy; lossy {
			wait = func() { s.Minutes(12) }
		}
		s.Create(plainWith(machine.Spec{SourceDestCheck: new(false)}), "web1")
		wait()
		s.WentThrough("web1", "stopped requested pending booting running_setup online")
		s.Did("launch web1, modify source-dest-check, setup web1, configure web1")
		if self := s.Agents["i-1"].Last().Self; self.EC2.InstanceID != "i-1" || self.PrivateIP != "192.0.2.1" || s.Instance("web1").Enrolment.NodeID() != "i-1" {
			t.Errorf("the instance is known as %+v", self)
		}
		s.Request("web1", plane.StopGently)
		wait()
		s.Request("web1", rules.Start)
		wait()
		s.WentThrough("web1", "shutting_down stopping stopped requested pending booting running_setup online")
		s.Did("shutdown web1, stop i-1, start i-1, setup web1")
		s.Request("web1", plane.StopGently)
		wait()
		s.Request("web1", rules.Delete)
		wait()
		s.WentThrough("web1", "stopped terminating terminated deleted")
		s.Did("shutdown web1, stop i-1, terminate i-1")
	}
}

func TestEachKindOfInstanceRefusesTheOthersRequests(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	host, launched := map[string]string{"InstanceId": s.Joined("host").Sig.InstanceID}, map[string]string{"InstanceId": s.Instance("web1").ID}
	for _, operation := range []string{"StartInstance", "StopInstance", "RebootInstance", "DeleteInstance"} {
		s.Refused(s.Call(operation, host), "host: it is a registered host")
	}
	s.Refused(s.Call("UnassignInstance", launched), "cannot unassign web1: Muster launched it")
	s.Refused(s.Call("DeregisterInstance", launched), "cannot deregister web1: Muster launched it")
	s.Refused(s.Call("AssignInstance", operator.AssignInstanceRequest{InstanceId: launched["InstanceId"], LayerIds: []string{s.Layers["db"]}}), "cannot assign web1: Muster launched it")
	s.Refused(s.Call("DeleteInstance", launched), "its status is online; allowed from online: stop, reboot, setup, update")
	s.Refused(s.Call("StartInstance", launched), "cannot start web1: its status is online")
}

func TestARefusedLaunchEndsInStartFailedWithTheReason(t *testing.T) {
	s := plane.NewSite(t)
	s.Failing["launch"] = &ports.Refusal{Code: "InsufficientInstanceCapacity", Message: "none left"}
	s.Create(plane.Plain, "web1")
	s.Minutes(3)
	s.Has("web1", rules.StartFailed, "InsufficientInstanceCapacity: none left")
	s.Did("launch web1")
	clear(s.Failing)
	s.Request("web1", rules.Start)
	s.Run()
	s.Has("web1", rules.Online, "")
}

func TestAPassingFaultIsTriedAgainAFewTimesAndThenByTheSweep(t *testing.T) {
	s := plane.NewSite(t)
	s.Failing["launch"] = errors.New("throttled")
	s.Create(plane.Plain, "web1")
	s.Settle()
	s.Log = nil
	for range 200 {
		s.Now = s.Now.Add(time.Second)
		s.Settle()
	}
	if len(s.Log) != 6 {
		t.Errorf("without a sweep, it tried %d more times, want 6", len(s.Log))
	}
	s.Minutes(12)
	s.Has("web1", rules.StartFailed, "raise settings.boot-timeout; the last error was: cannot launch the machine: throttled")
}

func TestAnUnknownProfileIsGivenTimeToPropagate(t *testing.T) {
	s := plane.NewSite(t)
	s.Failing["launch"] = ports.ErrPropagating
	s.Create(plane.Plain, "web1")
	s.Minutes(4)
	s.Has("web1", rules.Requested, "")
	s.Minutes(2)
	s.Has("web1", rules.StartFailed, ports.ErrPropagating.Error())
}

func TestComplaint15BootingEndsWhenTheAgentNeverChecksIn(t *testing.T) {
	s := plane.NewSite(t)
	s.Mute = true
	s.Create(plane.Plain, "web1")
	s.Minutes(14)
	s.Has("web1", rules.Booting, "")
	s.Minutes(2)
	s.Has("web1", rules.StartFailed, "the agent never checked in within 15m0s")
	s.Has("web1", rules.StartFailed, "settings.boot-timeout")
	s.Mute = false
	s.Request("web1", rules.Start)
	s.Run()
	s.Did("launch web1, setup web1")
}

func TestAStopDrainsAndTellsThePeersBeforeShutdown(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1", "web2")
	s.Balance("tg")
	s.Minutes(1)
	slices.Sort(s.Log)
	s.Did("join tg i-1, join tg i-2")
	s.Draining = true
	s.Request("web1", plane.StopGently)
	s.Minutes(5)
	s.Has("web1", rules.ShuttingDown, "")
	s.Did("leave tg i-1, configure web2")
	s.Draining = false
	s.Minutes(3)
	s.Request("web1", rules.Start)
	s.Run()
	s.Did("shutdown web1, stop i-1, start i-1, setup web1, join tg i-1")

	s.Draining = true
	s.Request("web1", plane.StopGently)
	s.Minutes(18)
	s.Did("leave tg i-1, shutdown web1, stop i-1")
}

func TestAGroupThatRefusesIsShownAndAskedAgain(t *testing.T) {
	s := plane.NewSite(t)
	s.Balance("a", "b")
	s.Failing["join a"] = &ports.Refusal{Code: "TargetGroupNotFound"}
	s.Create(plane.Plain, "web1")
	s.Run()
	s.Has("web1", rules.Online, "cannot join the target group a: TargetGroupNotFound")
	if !slices.Contains(s.Log, "join b i-1") {
		t.Errorf("the other group was not joined: %q", s.Log)
	}
	clear(s.Failing)
	s.Minutes(1)
	if l := s.Instance("web1").Launched; l.Failure != "" || !l.Memberships[0].Joined {
		t.Errorf("got %+v", l)
	}
}

func TestAPassingFaultAfterALongRestIsTriedAgain(t *testing.T) {
	s := plane.NewSite(t)
	s.Balance("tg")
	s.Online(plane.Plain, "web1").Minutes(20)
	s.Failing["leave"] = errors.New("throttled")
	s.Balance()
	s.Minutes(2)
	clear(s.Failing)
	s.Log = nil
	s.Minutes(2)
	s.Did("leave tg i-1")
}

func TestASpotWarningRunsShutdownWithoutWaitingForTheDraining(t *testing.T) {
	s := plane.NewSite(t)
	s.Balance("tg")
	s.Online(plane.Plain, "web1", "web2")
	s.Draining, s.Failing["stop"] = true, &ports.Refusal{Code: "UnsupportedOperation"}
	s.Tell(compute.SpotWarning, "i-1")
	s.Tell(compute.SpotWarning, "i-of-somebody-else")
	s.Settle()
	s.Run()
	s.Did("leave tg i-1, shutdown web1, stop i-1")
	s.Slow.Machines["i-1"].InstanceState = machine.StateShuttingDown
	s.Run()
	if i := s.Has("web1", rules.Stopped, "EC2 terminated i-1"); !i.Launched.Unasked {
		t.Errorf("got %+v", i.Launched)
	}
}

func TestAMachineThatGoesDownUnaskedIsStoppedAndCanBeHealed(t *testing.T) {
	s := plane.NewSite(t)
	s.Balance("tg")
	s.Online(plane.Plain, "web1", "web2")
	s.Slow.Machines["i-1"].InstanceState = machine.StateStopping
	s.Run()
	s.Has("web1", rules.Stopped, "EC2 stopped i-1, which Muster had not asked for")
	s.Did("leave tg i-1, configure web2")
	s.Request("web1", rules.Heal)
	s.Run()
	s.Request("web1", rules.Heal)
	s.Run()
	s.Did("start i-1, setup web1, join tg i-1, leave tg i-1, shutdown web1, stop i-1, start i-1, setup web1, join tg i-1")

	delete(s.Slow.Machines, "i-1") // and EC2's event is lost
	s.Minutes(7)
	s.Has("web1", rules.Stopped, "EC2 terminated i-1")
	s.Request("web1", rules.Heal)
	s.Run()
	s.Did("leave tg i-1, launch web1, setup web1, join tg i-3")
}

func TestAConfigureThatTimedOutDuringARebootIsMadeUp(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	plane.Ask[operator.Empty](s.World, "UpdateStack", operator.UpdateStackRequest{StackId: s.StackID, Settings: &operator.Settings{RunTimeoutSeconds: 60}})
	web1 := s.Agents["i-1"]
	plane.Ask[operator.CreateDeploymentResult](s.World, "CreateDeployment", operator.CreateDeploymentRequest{StackId: s.StackID, Command: operator.DeploymentCommand{Name: "configure"}})
	s.Settle()
	plane.Decoded[protocol.Run](s.World, web1.Post(protocol.PathStart, protocol.StartRequest{CommandID: web1.Next().CommandID}))
	s.Request("web1", rules.Reboot)
	s.Joined("web2").Work().Assign("web").Work()
	for range 4 {
		s.Minute()
	}
	s.Has("web1", rules.Rebooting, "")
	web1.Sig.Session = "rebooted"
	web1.Next()
	s.Settle()
	if next := web1.Next(); next == nil || next.Type != protocol.Configure {
		t.Errorf("after its reboot, web1 is asked to run %+v", next)
	}
}

func TestARebootRunsNoRecipeAndTellsNoPeer(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1", "web2")
	s.Request("web1", rules.Reboot)
	s.Minutes(2)
	s.Has("web1", rules.Rebooting, "")
	s.Agents["i-1"].Sig.Session = "rebooted"
	s.Run()
	s.WentThrough("web1", "online rebooting online")
	if !slices.Equal(s.Log, []string{"reboot i-1"}) {
		t.Errorf("got %q", s.Log)
	}
	s.Request("web1", rules.Reboot)
	s.Minutes(16)
	s.WentThrough("web1", "rebooting connection_lost online")
}

func TestTypeAndUserDataShareOneStopAndAStoppedMachineStaysStopped(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	s.Change(machine.Spec{InstanceType: "t4g.large", UserData: "#!/bin/sh", DisableAPIStop: new(true)}, "web1")
	s.Run()
	s.Did("shutdown web1, stop i-1, modify instance-type, modify user-data, modify disable-api-stop, start i-1, setup web1")
	s.Change(machine.Spec{InstanceType: "t4g.nano"}, "web1")
	s.Has("web1", rules.Online, "its machine has disable-api-stop")
	s.Change(machine.Spec{InstanceType: "t4g.large", DisableAPIStop: new(false)}, "web1")
	s.Request("web1", plane.StopGently)
	s.Run()
	s.Change(machine.Spec{InstanceType: "t4g.nano"}, "web1")
	s.Run()
	s.Change(machine.Spec{AMI: "ami-2"}, "web1")
	s.Run()
	s.Did("modify disable-api-stop, shutdown web1, stop i-1, modify instance-type, terminate i-1")
	if i := s.Has("web1", rules.Stopped, ""); i.UnderWay() != "" {
		t.Errorf("still under way: %s", i.UnderWay())
	}
}

func TestAChangeThatNoReadShowsIsMadeOnce(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	s.Change(machine.Spec{MetadataOptions: &machine.MetadataOptions{HTTPEndpoint: "enabled", HTTPTokens: "required"}}, "web1")
	s.Minutes(2)
	s.Did("modify metadata-options.http-endpoint")
}

func TestOtherLayersTakeAStopAndAStart(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	plane.Ask[operator.Accepted](s.World, "UpdateInstance", operator.UpdateInstanceRequest{InstanceId: s.Instance("web1").ID, LayerIds: []string{s.Layers["db"]}})
	s.Run()
	s.Did("shutdown web1, stop i-1, start i-1, setup web1")
	for _, run := range s.Agents["i-1"].Runs[2:] {
		if want := map[bool]string{true: "web", false: "db"}[run.Type == protocol.Shutdown]; run.Self.LayerIDs[0] != s.Layers[want] {
			t.Errorf("%s did not run in the layer %s", run.Type, want)
		}
	}
}

func TestAReplacementRevokesTheOldKeyAndToken(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	first := s.Launches["i-1"].Join.Token
	s.Refused(s.Agent("other").Register(first), "is used up")
	plane.Decoded[protocol.RegisterReply](s.World, s.Agents["i-1"].Register(first))
	s.Change(machine.Spec{AMI: "ami-2"}, "web1")
	s.Run()
	s.Did("shutdown web1, terminate i-1, launch web1, setup web1")
	s.Refused(s.Agents["i-1"].Post(protocol.PathHeartbeat, protocol.HeartbeatRequest{}), "signature")
	s.Refused(s.Agents["i-1"].Register(first), "wrong, or was revoked")
}

func TestAProtectedMachineIsDeletedOnlyByForce(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	s.Slow.Machines["i-1"].Spec.DisableAPITermination = new(true)
	s.Request("web1", rules.Retire)
	s.Run()
	s.Has("web1", rules.Online, "protected by disable-api-termination")
	s.Request("web1", plane.StopGently)
	s.Run()
	s.Request("web1", rules.Delete)
	s.Run()
	s.Has("web1", rules.Stopped, "force-destroy")
	s.Did("shutdown web1, stop i-1")
	s.Change(machine.Spec{ForceDestroy: new(true)}, "web1")
	s.Request("web1", rules.Delete)
	s.Run()
	s.Has("web1", rules.Deleted, "")
	s.Did("terminate i-1")
}

func TestOneMachineOfALayerIsDisruptedAtATime(t *testing.T) {
	s := plane.NewSite(t)
	s.Balance("tg")
	s.Online(plane.Plain, "web1", "web2", "web3")
	s.Request("web1", rules.Retire)
	s.Change(machine.Spec{InstanceType: "t4g.large"}, "web2", "web3")
	for range 40 {
		s.Tick()
		away := slices.DeleteFunc([]string{"web1", "web2", "web3"}, func(name string) bool {
			return slices.Contains([]rules.Status{rules.Online, rules.Deleted}, s.Instance(name).Status)
		})
		if len(away) > 1 {
			t.Fatalf("%q are away at once", away)
		}
	}
	s.Has("web1", rules.Deleted, "")
	for _, name := range []string{"web2", "web3"} {
		if i := s.Has(name, rules.Online, ""); i.Launched.Applied.InstanceType != "t4g.large" || i.Launched.HasTurn || i.UnderWay() != "" {
			t.Errorf("%s has %+v", name, i.Launched)
		}
	}
}

func TestARollingChangeHaltsAtAFailureAndGoesOnWhenThatIsMended(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1", "web2")
	s.Failing["launch"] = &ports.Refusal{Code: "InvalidAMIID.NotFound"}
	s.Change(machine.Spec{AMI: "ami-2"}, "web1", "web2")
	s.Minutes(20)
	s.Has("web1", rules.StartFailed, "InvalidAMIID.NotFound")
	s.Has("web2", rules.Online, "halted, because the change to web1 failed")
	s.Did("shutdown web1, terminate i-1, launch web1")
	clear(s.Failing)
	s.Change(machine.Spec{AMI: "ami-3"}, "web1", "web2")
	s.Run()
	s.Did("launch web1, setup web1, shutdown web2, terminate i-2, launch web2, setup web2")
}

func TestStoppingTheFailedMachineDoesNotEndTheHalt(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1", "web2")
	s.Failing["launch"] = &ports.Refusal{Code: "InvalidAMIID.NotFound"}
	s.Change(machine.Spec{AMI: "ami-2"}, "web1", "web2")
	s.Minutes(20)
	s.Did("shutdown web1, terminate i-1, launch web1")
	s.Request("web1", plane.StopGently)
	s.Minutes(5)
	s.Has("web1", rules.Stopped, "")
	s.Has("web2", rules.Online, "halted, because the change to web1 failed")
}

func TestApplyMendsWhatWasDoneToAnIdleMachineAndThenPlansNothing(t *testing.T) {
	for name, c := range map[string]struct {
		// asked says whether Muster stopped the machine.
		asked  bool
		meddle func(s *plane.Site, r *operator.ApplyStackRequest)
		action string
		ends   rules.Status
	}{
		"started": {true, func(s *plane.Site, _ *operator.ApplyStackRequest) { s.Must(s.Cloud.Start(t.Context(), "i-1")) }, operator.Restart, rules.Stopped},
		"terminated": {true, func(s *plane.Site, _ *operator.ApplyStackRequest) {
			s.Must(s.Cloud.Terminate(t.Context(), "i-1", false))
		}, operator.Update, rules.Stopped},
		"stopped, and then given another image": {false, func(_ *plane.Site, r *operator.ApplyStackRequest) { r.Instances[0].Ec2.AMI = "ami-2" }, operator.Replace, rules.Online},
	} {
		t.Run(name, func(t *testing.T) {
			s := plane.NewSite(t)
			request := s.Declaring(1, plane.Plain)
			apply := func(dry bool) []operator.Change {
				request.DryRun = dry
				defer s.Run()
				return plane.Decoded[operator.ApplyStackResult](s.World, s.Call("ApplyStack", request)).Changes
			}
			if apply(false); c.asked {
				s.Request("web1", plane.StopGently)
			} else {
				s.Must(s.Cloud.Stop(t.Context(), "i-1"))
				s.Tell(compute.StateChanged, "i-1")
			}
			s.Minutes(3)
			c.meddle(s, &request)
			s.Slow.GoOn() // and EC2's event is lost
			if changes := apply(false); len(changes) != 1 || changes[0].Action != c.action {
				t.Errorf("applied %+v", changes)
			}
			s.Has("web1", c.ends, "")
			if changes := apply(true); len(changes) > 0 {
				t.Errorf("the second plan is %+v", changes)
			}
		})
	}
}
