package functions_test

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

func (s *site) machineIs(id string, want machine.State) {
	s.t.Helper()
	if got := s.slow.Machines[id].InstanceState; got != want {
		s.t.Errorf("%s is %s, want %s, after %q", id, got, want, s.log)
	}
}

func TestAStopJustAfterAStartTrustsNoReadThatShowsTheMachineStopped(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	s.request("web1", stopGently)
	s.run()
	s.cloud = lagging{s.slow}
	s.request("web1", rules.Start)
	s.settle()
	s.request("web1", stopGently)
	s.run()
	s.has("web1", rules.Stopped, "")
	s.machineIs("i-1", machine.StateStopped)
}

func TestARunningMachineThatCannotBeTerminatedIsStopped(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	s.failing["terminate"] = &ports.Refusal{Code: "UnauthorizedOperation"}
	s.request("web1", rules.Retire)
	s.run()
	s.has("web1", rules.Stopped, "cannot terminate the machine: UnauthorizedOperation")
	s.machineIs("i-1", machine.StateStopped)
}

func TestAPendingMachineThatCannotBeTerminatedIsStoppedOnceItRuns(t *testing.T) {
	s := newSite(t)
	s.failing["terminate"] = &ports.Refusal{Code: "UnauthorizedOperation"}
	s.create(plain, "web1")
	s.settle()
	s.request("web1", rules.Retire)
	s.settle()
	s.request("web1", stopGently)
	s.run()
	s.has("web1", rules.Stopped, "")
	s.machineIs("i-1", machine.StateStopped)
}

func TestAMachineRejoinsAGroupThatItMayHaveLeft(t *testing.T) {
	s := newSite(t)
	s.balance("tg")
	s.online(plain, "web1")
	s.failing["leave"] = errors.New("the reply was lost")
	ask[operator.CreateDeploymentResult](s.world, "CreateDeployment", operator.CreateDeploymentRequest{StackId: s.stackID, Command: operator.DeploymentCommand{Name: "setup"}})
	s.run()
	s.has("web1", rules.Online, "")
	if last := slices.DeleteFunc(s.log, func(call string) bool { return !strings.HasSuffix(call, "tg i-1") }); last[len(last)-1] != "join tg i-1" {
		t.Errorf("the group was last told %q", last)
	}
}
