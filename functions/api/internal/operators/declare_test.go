package operators_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/functions/api"
	rules "muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
	"muster/test/plane"
)

func TestComplaint10TwentyConcurrentCreatesGiveTwentyNames(t *testing.T) {
	w := plane.NewWorld(t)
	replies := make([]api.Response, 20)
	var creating sync.WaitGroup
	for n := range replies {
		creating.Go(func() { replies[n] = w.Call("CreateInstance", w.Creating("")) })
	}
	creating.Wait()
	got, want := map[string]bool{}, map[string]bool{}
	for n, reply := range replies {
		got[plane.Decoded[operator.CreateInstanceResult](w, reply).Hostname], want[fmt.Sprint("web", n+1)] = true, true
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCreateInstanceTakesOpsWorksFields(t *testing.T) {
	w := plane.NewWorld(t)
	request := w.Creating("a")
	request.Ec2 = &machine.Spec{UserData: "a password"}
	request.MachineFields = operator.MachineFields{InstanceType: "t4g.small", AmiId: "ami-1", BlockDeviceMappings: []operator.BlockDeviceMapping{
		{DeviceName: operator.RootDevice, Ebs: &operator.EbsBlockDevice{VolumeSize: new(int32(30))}},
		{DeviceName: "/dev/sdb", VirtualName: "ephemeral0"},
	}}
	id := plane.Ask[operator.CreateInstanceResult](w, "CreateInstance", request).InstanceId
	plane.Ask[operator.Accepted](w, "UpdateInstance", operator.UpdateInstanceRequest{InstanceId: id, MachineFields: operator.MachineFields{InstanceType: "t4g.large"}})
	want := &machine.Spec{
		AMI: "ami-1", InstanceType: "t4g.large", RootBlockDevice: &machine.RootDevice{VolumeSize: new(int32(30))},
		EphemeralBlockDevices: []machine.EphemeralDevice{{DeviceName: "/dev/sdb", VirtualName: "ephemeral0"}},
	}
	got := w.Described("a")
	if diff := cmp.Diff(want, got.Ec2); diff != "" || got.Status != "stopped" || got.UserDataSha256 != records.Digest([]byte("a password")) {
		t.Errorf("got %+v: %s", got, diff)
	}

	w.Refused(w.Call("CreateInstance", request), "the hostname a is taken")
	request.Ec2, request.Tenancy, request.AutoScalingType = &machine.Spec{AMI: "ami-2"}, "shared", "time"
	reply := w.Call("CreateInstance", request)
	for _, want := range []string{"different values", "ec2.tenancy: must be", "use timer or load"} {
		w.Refused(reply, want)
	}
	w.Refused(w.Call("UpdateInstance", operator.UpdateInstanceRequest{InstanceId: id, Hostname: "b"}), "does not rename")
	w.Refused(w.Call("UpdateInstance", operator.UpdateInstanceRequest{InstanceId: w.Joined("host").Sig.InstanceID}), "it is a registered host")
}

func TestLocalMachinesNeedConsent(t *testing.T) {
	w := plane.NewWorld(t)
	w.API.LocalMachines = true
	id := plane.Ask[operator.CreateInstanceResult](w, "CreateInstance", w.Creating("a")).InstanceId
	timed := w.Creating("b")
	timed.AutoScalingType = "timer"
	for operation, request := range map[string]any{
		"StartInstance": operator.StartInstanceRequest{InstanceId: id}, "StartStack": operator.StartStackRequest{StackId: w.StackID},
		"UpdateInstance": operator.UpdateInstanceRequest{InstanceId: id, AutoScalingType: new("load")},
		"CreateInstance": timed, "ApplyStack": w.Declaring(1, plane.SmallMachine),
	} {
		w.Refused(w.Call(operation, request), "muster serve --local-machines")
	}

	timed.AllowLocalMachines = true
	plane.Ask[operator.CreateInstanceResult](w, "CreateInstance", timed)
	plane.Ask[operator.Empty](w, "StartStack", operator.StartStackRequest{StackId: w.StackID, LocalConsent: timed.LocalConsent})
	if a, b := w.Described("a").Status, w.Described("b").Status; a != "requested" || b != "stopped" {
		t.Errorf("after StartStack, a is %s and the time-based b is %s", a, b)
	}
	plane.Ask[operator.Empty](w, "StopStack", operator.StopStackRequest{StackId: w.StackID})
	if got := w.Described("a").Status; got != "stopping" {
		t.Errorf("after StopStack, a is %s", got)
	}
}

func TestARepeatedApplyFinishesWhatHadNoTime(t *testing.T) {
	w := plane.NewWorld(t)
	request, now, mu := w.Declaring(150, plane.SmallMachine), w.Now, sync.Mutex{}
	w.API.Now = func() time.Time {
		mu.Lock()
		defer mu.Unlock()
		now = now.Add(200 * time.Millisecond)
		return now
	}
	first := plane.Ask[operator.ApplyStackResult](w, "ApplyStack", request)
	if len(first.Changes) != 150 || first.Remaining == 0 || first.Remaining == 150 {
		t.Fatalf("%d changes, of which %d remain", len(first.Changes), first.Remaining)
	}
	w.API.Now = w.Clock
	if second := plane.Ask[operator.ApplyStackResult](w, "ApplyStack", request); len(second.Changes) != first.Remaining || second.Remaining != 0 {
		t.Errorf("%d remained, and the repeat has %d changes, of which %d remain", first.Remaining, len(second.Changes), second.Remaining)
	}
	if third := plane.Ask[operator.ApplyStackResult](w, "ApplyStack", request); len(third.Changes) != 0 || len(third.UnderWay) != 150 {
		t.Errorf("at last, %d changes and %d under way", len(third.Changes), len(third.UnderWay))
	}
}

func TestALayerStaysUntilTheFilesInstancesHaveLeftIt(t *testing.T) {
	w := plane.NewWorld(t)
	plane.Ask[operator.ApplyStackResult](w, "ApplyStack", w.Declaring(1, plane.SmallMachine))
	w.Refused(w.Call("ApplyStack", operator.ApplyStackRequest{Name: "shop"}), "keep its cookbooks")
	request := w.Definition()
	request.Layers, request.DryRun = request.Layers[1:], true
	if diff := cmp.Diff([]string{"web"}, plane.Ask[operator.ApplyStackResult](w, "ApplyStack", request).LayersLeft); diff != "" {
		t.Error(diff)
	}
	plane.Ask[operator.CreateInstanceResult](w, "CreateInstance", w.Creating("web2"))
	w.Refused(w.Call("ApplyStack", request), "cannot delete the layer web: web2 is assigned to it")
}

func TestApplyDeletesOnlyWhatAStackFileMade(t *testing.T) {
	w := plane.NewWorld(t)
	w.Joined("web3")
	plane.Ask[operator.CreateInstanceResult](w, "CreateInstance", w.Creating("web2"))
	reply := w.Call("ApplyStack", w.Declaring(3, plane.SmallMachine))
	w.Refused(reply, "web2 is taken by an instance that no stack file made")
	w.Refused(reply, "web3 is taken by an instance that no stack file made")

	plane.Ask[operator.ApplyStackResult](w, "ApplyStack", w.Declaring(1, plane.SmallMachine))
	request := w.Declaring(0, plane.SmallMachine)
	request.MayDisrupt = map[string]string{}
	w.Refused(w.Call("ApplyStack", request), "web1 has come to need the action delete")
	request.MayDisrupt["web1"] = operator.Delete
	want := []operator.Change{{Action: operator.Delete, Kind: "instance", Name: "web1"}}
	if diff := cmp.Diff(want, plane.Ask[operator.ApplyStackResult](w, "ApplyStack", request).Changes); diff != "" {
		t.Error(diff)
	}
}

// shownMachine is an EC2 that can only be read.
type shownMachine struct {
	ports.Machines
	spec machine.Spec
	err  error
}

func (m shownMachine) Read(context.Context, string) (machine.Machine, error) {
	return machine.Machine{Spec: m.spec}, m.err
}

func TestAPlanComparesWithTheMachine(t *testing.T) {
	w := plane.NewWorld(t)
	plane.Ask[operator.ApplyStackResult](w, "ApplyStack", w.Declaring(1, plane.SmallMachine))
	i, err := w.DB.Instance(t.Context(), w.Described("web1").InstanceId)
	w.Must(err)
	i.Status, i.Launched.MachineID, i.Launched.Known, i.Launched.Applied = rules.Online, "i-1", true, plane.SmallMachine
	var tx records.Tx
	tx.TouchInstance(i)
	w.Must(w.DB.Commit(t.Context(), &tx))

	with := func(change func(*machine.Spec)) machine.Spec {
		spec := plane.SmallMachine
		change(&spec)
		return spec
	}
	larger, newer := with(func(s *machine.Spec) { s.InstanceType = "t4g.large" }), with(func(s *machine.Spec) { s.AMI = "ami-2" })
	throttled := shownMachine{err: errors.New("throttled")}
	for name, c := range map[string]struct {
		seen shownMachine
		spec machine.Spec
		want string
	}{
		"nothing":              {shownMachine{spec: plane.SmallMachine}, plane.SmallMachine, `"Changes":[]}`},
		"drift":                {shownMachine{spec: larger}, plane.SmallMachine, `"From":"t4g.large","To":"t4g.small","Action":"stop-and-update","Drift":true`},
		"an image":             {shownMachine{spec: plane.SmallMachine}, newer, `"Action":"replace","Kind":"instance"`},
		"user data":            {shownMachine{spec: plane.SmallMachine}, with(func(s *machine.Spec) { s.UserData = "x" }), `[{"Field":"ec2.user-data","To":"sha256:2d711642b726b044","Action":"stop-and-update"}]`},
		"protected by hand":    {shownMachine{spec: with(func(s *machine.Spec) { s.DisableAPITermination = new(true) })}, newer, "cannot replace web1"},
		"protected from stops": {shownMachine{spec: with(func(s *machine.Spec) { s.DisableAPIStop = new(true) })}, larger, "cannot stop web1"},
		"unread":               {throttled, plane.SmallMachine, `"Unread":["web1"]`},
		"unread and changing":  {throttled, larger, operator.InternalFailure},
		"forbidden":            {shownMachine{err: &ports.Refusal{Code: "UnauthorizedOperation"}}, plane.SmallMachine, "UnauthorizedOperation"},
	} {
		w.API.Machines = c.seen
		request := w.Declaring(1, c.spec)
		request.DryRun = true
		if got := string(w.Call("ApplyStack", request).Body); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
