package compute_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	rules "muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/test/plane"
)

// lagging shows a pending machine as still stopped, and will not stop it yet.
type lagging struct{ ports.Machines }

func (l lagging) Read(ctx context.Context, id string) (machine.Machine, error) {
	m, err := l.Machines.Read(ctx, id)
	if m.InstanceState == machine.StatePending {
		m.InstanceState = machine.StateStopped
	}
	return m, err
}

func (l lagging) Stop(ctx context.Context, id string) error {
	if m, _ := l.Machines.Read(ctx, id); m.InstanceState == machine.StatePending {
		return context.DeadlineExceeded
	}
	return l.Machines.Stop(ctx, id)
}

func TestAStopJustAfterAStartTrustsNoReadThatShowsTheMachineStopped(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	s.Request("web1", plane.StopGently)
	s.Run()
	s.Cloud = lagging{s.Slow}
	s.Request("web1", rules.Start)
	s.Settle()
	s.Request("web1", plane.StopGently)
	s.Run()
	s.Has("web1", rules.Stopped, "")
	s.MachineIs("i-1", machine.StateStopped)
}

func TestARefusedStopJustAfterAStartIsNotTakenForDone(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	s.Request("web1", plane.StopGently)
	s.Run()
	s.Cloud, s.Failing["stop"] = lagging{s.Slow}, &ports.Refusal{Code: "IncorrectInstanceState"}
	s.Request("web1", rules.Start)
	s.Settle()
	s.Request("web1", plane.StopGently)
	s.Run()
	s.Has("web1", rules.StopFailed, "IncorrectInstanceState")
	s.MachineIs("i-1", machine.StateRunning)
}

func TestARunningMachineThatCannotBeTerminatedIsStopped(t *testing.T) {
	s := plane.NewSite(t).Online(plane.Plain, "web1")
	s.Failing["terminate"] = &ports.Refusal{Code: "UnauthorizedOperation"}
	s.Request("web1", rules.Retire)
	s.Run()
	s.Has("web1", rules.Stopped, "cannot terminate the machine: UnauthorizedOperation")
	s.MachineIs("i-1", machine.StateStopped)
}

func TestAPendingMachineThatCannotBeTerminatedIsStoppedOnceItRuns(t *testing.T) {
	s := plane.NewSite(t)
	s.Failing["terminate"] = &ports.Refusal{Code: "UnauthorizedOperation"}
	s.Create(plane.Plain, "web1")
	s.Settle()
	s.Request("web1", rules.Retire)
	s.Settle()
	s.Request("web1", plane.StopGently)
	s.Run()
	s.Has("web1", rules.Stopped, "")
	s.MachineIs("i-1", machine.StateStopped)
}

func TestAMachineRejoinsAGroupThatItMayHaveLeft(t *testing.T) {
	s := plane.NewSite(t)
	s.Balance("tg")
	s.Online(plane.Plain, "web1")
	s.Failing["leave"] = errors.New("the reply was lost")
	plane.Ask[operator.CreateDeploymentResult](s.World, "CreateDeployment", operator.CreateDeploymentRequest{StackId: s.StackID, Command: operator.DeploymentCommand{Name: "setup"}})
	s.Run()
	s.Has("web1", rules.Online, "")
	if last := slices.DeleteFunc(s.Log, func(call string) bool { return !strings.HasSuffix(call, "tg i-1") }); last[len(last)-1] != "join tg i-1" {
		t.Errorf("the group was last told %q", last)
	}
}
