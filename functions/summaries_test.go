package functions_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	rules "muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
)

// summed checks all summaries against the full descriptions, and the first against want.
func (w *world) summed(want string) {
	w.t.Helper()
	short := ask[operator.DescribeInstanceSummariesResult](w, "DescribeInstanceSummaries", operator.DescribeInstanceSummariesRequest{StackId: w.stackID}).Instances
	var full []operator.InstanceSummary
	for _, i := range ask[operator.DescribeInstancesResult](w, "DescribeInstances", operator.DescribeInstancesRequest{StackId: w.stackID}).Instances {
		full = append(full, operator.InstanceSummary{
			InstanceId: i.InstanceId, Hostname: i.Hostname, Status: i.Status, LayerIds: i.LayerIds, PrivateIp: i.PrivateIp, PublicIp: i.PublicIp,
			Behind: i.Behind != "", Troubled: strings.HasPrefix(i.Behind, "Configure failed") || i.AgentProblem+i.UsersProblem+i.Halted != "",
		})
	}
	if !reflect.DeepEqual(short, full) {
		w.t.Errorf("the summaries are\n%+v, and the instances\n%+v", short, full)
	}
	got := short[0].Status + map[bool]string{true: " behind"}[short[0].Behind] + map[bool]string{true: " troubled"}[short[0].Troubled]
	if got != want {
		w.t.Errorf("%s is %s, want %s", short[0].Hostname, got, want)
	}
}

// ends runs the next command, which must be of this type, to an outcome.
func (a *agent) ends(kind protocol.CommandType, outcome protocol.Outcome) {
	a.t.Helper()
	a.settle()
	next := a.next()
	if next == nil || next.Type != kind {
		a.t.Fatalf("%+v waits, want a %s", next, kind)
	}
	decoded[protocol.Run](a.world, a.post(protocol.PathStart, protocol.StartRequest{CommandID: next.CommandID}))
	decoded[struct{}](a.world, a.post(protocol.PathFinish, protocol.FinishRequest{CommandID: next.CommandID, Result: protocol.Result{Outcome: outcome}}))
	a.settle()
}

func TestSummariesAgreeWithDescriptionsOfARegisteredHost(t *testing.T) {
	w := newWorld(t)
	a := w.joined("a")
	w.summed("registering")
	a.work()
	w.summed("registered")
	a.assign("web").ends(protocol.Setup, protocol.Succeeded)
	w.summed("online behind")
	w.minute()
	a.ends(protocol.Configure, protocol.Succeeded)
	w.summed("online")

	w.joined("b").work().assign("web").work()
	w.minute()
	w.summed("online behind")
	a.ends(protocol.Configure, protocol.Failed)
	w.summed("online behind troubled")
	configure := operator.CreateDeploymentRequest{StackId: w.stackID, Command: operator.DeploymentCommand{Name: "configure"}}
	ask[operator.CreateDeploymentResult](w, "CreateDeployment", configure)
	a.ends(protocol.Configure, protocol.Succeeded)
	w.summed("online")

	facts := protocol.Facts{PrivateIP: "192.0.2.1", CPUs: 4, MemoryKB: 8 << 20, AgentProblem: "the download failed"}
	a.post(protocol.PathHeartbeat, protocol.HeartbeatRequest{Facts: &facts})
	w.summed("online troubled")
	i := ask[operator.DescribeInstancesResult](w, "DescribeInstances", operator.DescribeInstancesRequest{StackId: w.stackID}).Instances[0]
	if got := fmt.Sprint(i.Cpus, i.MemoryKb, i.Allowed); got != "4 8388608 [setup unassign deregister execute_recipes]" {
		t.Errorf("its CPUs, memory and requests are %s", got)
	}
	facts.AgentProblem = ""
	a.post(protocol.PathHeartbeat, protocol.HeartbeatRequest{Facts: &facts})
	w.summed("online")

	ask[operator.CreateDeploymentResult](w, "CreateDeployment", configure)
	a.ends(protocol.Configure, protocol.Failed)
	w.summed("online behind troubled")
	ask[operator.Accepted](w, "UnassignInstance", operator.UnassignInstanceRequest{InstanceId: a.sig.InstanceID})
	w.summed("unassigning")
	a.work()

	ask[operator.Empty](w, "CreateUserProfile", operator.UserProfileRequest{IamUserArn: ann})
	ask[operator.Empty](w, "SetPermission", operator.SetPermissionRequest{StackId: w.stackID, IamUserArn: ann, AllowSsh: new(true)})
	w.minute()
	a.ends(protocol.SyncUsers, protocol.Failed)
	a.work()
	w.summed("registered troubled")
}

func TestSummariesAgreeWithDescriptionsOfALaunchedInstance(t *testing.T) {
	s := newSite(t).online(plain, "web1", "web2")
	s.summed("online")
	s.request("web1", rules.Reboot)
	s.summed("rebooting")
	s.request("web1", stopGently)
	s.run()
	s.summed("stopped")
	s.failing["modify"] = &ports.Refusal{Code: "Unsupported", Message: "not here"}
	s.change(machine.Spec{InstanceType: "t4g.large"}, "web1")
	s.run()
	s.summed("stopped troubled")
}

// countingStore counts reads.
type countingStore struct {
	ports.Store
	reads int
}

func (s *countingStore) Get(ctx context.Context, key ports.Key) (ports.Record, error) {
	s.reads++
	return s.Store.Get(ctx, key)
}

func (s *countingStore) List(ctx context.Context, q ports.Query) ([]ports.Record, error) {
	s.reads++
	return s.Store.List(ctx, q)
}

func TestAPageOfSummariesCostsThreeReads(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"e", "d", "c", "b", "a"} {
		w.joined(name)
	}
	store := &countingStore{Store: w.db.Store}
	w.api.DB.Store = store
	request := operator.DescribeInstanceSummariesRequest{StackId: w.stackID, Page: operator.Page{MaxResults: 4}}
	var names []string
	for range 2 {
		page := ask[operator.DescribeInstanceSummariesResult](w, "DescribeInstanceSummaries", request)
		for _, i := range page.Instances {
			names = append(names, i.Hostname)
		}
		request.NextToken = page.NextToken
	}
	if !slices.Equal(names, []string{"a", "b", "c", "d", "e"}) || request.NextToken != "" || store.reads != 6 {
		t.Errorf("two pages have %v, and took %d reads", names, store.reads)
	}
	w.refused(w.call("DescribeInstanceSummaries", operator.DescribeInstanceSummariesRequest{StackId: "none"}), "Unable to find stack")
}
