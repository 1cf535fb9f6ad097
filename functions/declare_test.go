package functions_test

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
)

var smallMachine = machine.Spec{AMI: "ami-1", InstanceType: "t4g.small"}

func (w *world) declaring(count int, spec machine.Spec) operator.ApplyStackRequest {
	request, entry := w.definition(), operator.InstanceSpec{Layers: []string{"web"}, Ec2: spec}
	for n := range count {
		entry.Hostnames = append(entry.Hostnames, operator.Numbered("web", n+1))
	}
	if count > 0 {
		request.Instances = []operator.InstanceSpec{entry}
	}
	return request
}

func (w *world) described(hostname string) operator.Instance {
	w.t.Helper()
	return ask[operator.DescribeInstancesResult](w, "DescribeInstances", operator.DescribeInstancesRequest{StackId: w.stackID, Hostnames: []string{hostname}}).Instances[0]
}

func (w *world) creating(hostname string) operator.CreateInstanceRequest {
	return operator.CreateInstanceRequest{StackId: w.stackID, LayerIds: []string{w.layers["web"]}, Hostname: hostname, Ec2: &smallMachine}
}

func TestComplaint10TwentyConcurrentCreatesGiveTwentyNames(t *testing.T) {
	w := newWorld(t)
	replies := make([]api.Response, 20)
	var creating sync.WaitGroup
	for n := range replies {
		creating.Go(func() { replies[n] = w.call("CreateInstance", w.creating("")) })
	}
	creating.Wait()
	got, want := map[string]bool{}, map[string]bool{}
	for n, reply := range replies {
		got[decoded[operator.CreateInstanceResult](w, reply).Hostname], want[fmt.Sprint("web", n+1)] = true, true
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCreateInstanceTakesOpsWorksFields(t *testing.T) {
	w := newWorld(t)
	request := w.creating("a")
	request.Ec2 = &machine.Spec{UserData: "a password"}
	request.MachineFields = operator.MachineFields{InstanceType: "t4g.small", AmiId: "ami-1", BlockDeviceMappings: []operator.BlockDeviceMapping{
		{DeviceName: operator.RootDevice, Ebs: &operator.EbsBlockDevice{VolumeSize: new(int32(30))}},
		{DeviceName: "/dev/sdb", VirtualName: "ephemeral0"},
	}}
	id := ask[operator.CreateInstanceResult](w, "CreateInstance", request).InstanceId
	ask[operator.Accepted](w, "UpdateInstance", operator.UpdateInstanceRequest{InstanceId: id, MachineFields: operator.MachineFields{InstanceType: "t4g.large"}})
	want := &machine.Spec{
		AMI: "ami-1", InstanceType: "t4g.large", RootBlockDevice: &machine.RootDevice{VolumeSize: new(int32(30))},
		EphemeralBlockDevices: []machine.EphemeralDevice{{DeviceName: "/dev/sdb", VirtualName: "ephemeral0"}},
	}
	got := w.described("a")
	if diff := cmp.Diff(want, got.Ec2); diff != "" || got.Status != "stopped" || got.UserDataSha256 != records.Digest([]byte("a password")) {
		t.Errorf("got %+v: %s", got, diff)
	}

	w.refused(w.call("CreateInstance", request), "the hostname a is taken")
	request.Ec2, request.Tenancy, request.AutoScalingType = &machine.Spec{AMI: "ami-2"}, "shared", "time"
	reply := w.call("CreateInstance", request)
	for _, want := range []string{"different values", "ec2.tenancy: must be", "use timer or load"} {
		w.refused(reply, want)
	}
	w.refused(w.call("UpdateInstance", operator.UpdateInstanceRequest{InstanceId: id, Hostname: "b"}), "does not rename")
	w.refused(w.call("UpdateInstance", operator.UpdateInstanceRequest{InstanceId: w.joined("host").sig.InstanceID}), "it is a registered host")
}

func TestLocalMachinesNeedConsent(t *testing.T) {
	w := newWorld(t)
	w.api.LocalMachines = true
	id := ask[operator.CreateInstanceResult](w, "CreateInstance", w.creating("a")).InstanceId
	timed := w.creating("b")
	timed.AutoScalingType = "timer"
	for operation, request := range map[string]any{
		"StartInstance": operator.StartInstanceRequest{InstanceId: id}, "StartStack": operator.StartStackRequest{StackId: w.stackID},
		"UpdateInstance": operator.UpdateInstanceRequest{InstanceId: id, AutoScalingType: new("load")},
		"CreateInstance": timed, "ApplyStack": w.declaring(1, smallMachine),
	} {
		w.refused(w.call(operation, request), "muster serve --local-machines")
	}

	timed.AllowLocalMachines = true
	ask[operator.CreateInstanceResult](w, "CreateInstance", timed)
	ask[operator.Empty](w, "StartStack", operator.StartStackRequest{StackId: w.stackID, LocalConsent: timed.LocalConsent})
	if a, b := w.described("a").Status, w.described("b").Status; a != "requested" || b != "stopped" {
		t.Errorf("after StartStack, a is %s and the time-based b is %s", a, b)
	}
	ask[operator.Empty](w, "StopStack", operator.StopStackRequest{StackId: w.stackID})
	if got := w.described("a").Status; got != "stopping" {
		t.Errorf("after StopStack, a is %s", got)
	}
}

func TestARepeatedApplyFinishesWhatHadNoTime(t *testing.T) {
	w := newWorld(t)
	request, now, mu := w.declaring(150, smallMachine), w.now, sync.Mutex{}
	w.api.Now = func() time.Time {
		mu.Lock()
		defer mu.Unlock()
		now = now.Add(200 * time.Millisecond)
		return now
	}
	first := ask[operator.ApplyStackResult](w, "ApplyStack", request)
	if len(first.Changes) != 150 || first.Remaining == 0 || first.Remaining == 150 {
		t.Fatalf("%d changes, of which %d remain", len(first.Changes), first.Remaining)
	}
	w.api.Now = w.clock
	if second := ask[operator.ApplyStackResult](w, "ApplyStack", request); len(second.Changes) != first.Remaining || second.Remaining != 0 {
		t.Errorf("%d remained, and the repeat has %d changes, of which %d remain", first.Remaining, len(second.Changes), second.Remaining)
	}
	if third := ask[operator.ApplyStackResult](w, "ApplyStack", request); len(third.Changes) != 0 || len(third.UnderWay) != 150 {
		t.Errorf("at last, %d changes and %d under way", len(third.Changes), len(third.UnderWay))
	}
}

func TestALayerStaysUntilTheFilesInstancesHaveLeftIt(t *testing.T) {
	w := newWorld(t)
	ask[operator.ApplyStackResult](w, "ApplyStack", w.declaring(1, smallMachine))
	w.refused(w.call("ApplyStack", operator.ApplyStackRequest{Name: "shop"}), "keep its cookbooks")
	request := w.definition()
	request.Layers, request.DryRun = request.Layers[1:], true
	if diff := cmp.Diff([]string{"web"}, ask[operator.ApplyStackResult](w, "ApplyStack", request).LayersLeft); diff != "" {
		t.Error(diff)
	}
	ask[operator.CreateInstanceResult](w, "CreateInstance", w.creating("web2"))
	w.refused(w.call("ApplyStack", request), "cannot delete the layer web: web2 is assigned to it")
}

func TestApplyDeletesOnlyWhatAStackFileMade(t *testing.T) {
	w := newWorld(t)
	w.joined("web3")
	ask[operator.CreateInstanceResult](w, "CreateInstance", w.creating("web2"))
	reply := w.call("ApplyStack", w.declaring(3, smallMachine))
	w.refused(reply, "web2 is taken by an instance that no stack file made")
	w.refused(reply, "web3 is taken by an instance that no stack file made")

	ask[operator.ApplyStackResult](w, "ApplyStack", w.declaring(1, smallMachine))
	request := w.declaring(0, smallMachine)
	request.MayDisrupt = map[string]string{}
	w.refused(w.call("ApplyStack", request), "web1 has come to need the action delete")
	request.MayDisrupt["web1"] = operator.Delete
	want := []operator.Change{{Action: operator.Delete, Kind: "instance", Name: "web1"}}
	if diff := cmp.Diff(want, ask[operator.ApplyStackResult](w, "ApplyStack", request).Changes); diff != "" {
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
	w := newWorld(t)
	ask[operator.ApplyStackResult](w, "ApplyStack", w.declaring(1, smallMachine))
	i, err := w.db.Instance(t.Context(), w.described("web1").InstanceId)
	w.must(err)
	i.Status, i.Launched.MachineID, i.Launched.Known, i.Launched.Applied = rules.Online, "i-1", true, smallMachine
	var tx records.Tx
	tx.TouchInstance(i)
	w.must(w.db.Commit(t.Context(), &tx))

	with := func(change func(*machine.Spec)) machine.Spec {
		spec := smallMachine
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
		"nothing":              {shownMachine{spec: smallMachine}, smallMachine, `"Changes":[]}`},
		"drift":                {shownMachine{spec: larger}, smallMachine, `"From":"t4g.large","To":"t4g.small","Action":"stop-and-update","Drift":true`},
		"an image":             {shownMachine{spec: smallMachine}, newer, `"Action":"replace","Kind":"instance"`},
		"user data":            {shownMachine{spec: smallMachine}, with(func(s *machine.Spec) { s.UserData = "x" }), `[{"Field":"ec2.user-data","To":"sha256:2d711642b726b044","Action":"stop-and-update"}]`},
		"protected by hand":    {shownMachine{spec: with(func(s *machine.Spec) { s.DisableAPITermination = new(true) })}, newer, "cannot replace web1"},
		"protected from stops": {shownMachine{spec: with(func(s *machine.Spec) { s.DisableAPIStop = new(true) })}, larger, "cannot stop web1"},
		"unread":               {throttled, smallMachine, `"Unread":["web1"]`},
		"unread and changing":  {throttled, larger, operator.InternalFailure},
		"forbidden":            {shownMachine{err: &ports.Refusal{Code: "UnauthorizedOperation"}}, smallMachine, "UnauthorizedOperation"},
	} {
		w.api.Machines = c.seen
		request := w.declaring(1, c.spec)
		request.DryRun = true
		if got := string(w.call("ApplyStack", request).Body); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
