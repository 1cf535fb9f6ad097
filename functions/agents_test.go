package functions_test

import (
	"strings"
	"testing"
	"time"

	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/protocol"
)

func (w *world) instances() []operator.Instance {
	return ask[operator.DescribeInstancesResult](w, "DescribeInstances", operator.DescribeInstancesRequest{StackId: w.stackID}).Instances
}

func TestBadRegistrationsAreRefusedByNameAndCostNothing(t *testing.T) {
	w := newWorld(t)
	w.joined("web1")
	token := w.token(1)
	wrong := token[:len(token)-8] + "00000000"
	w.refused(w.agent("a").register(wrong), "token is wrong")
	w.refused(w.agent("a").register("nonsense"), "token is wrong")
	w.refused(w.agent("WEB1").register(token), "hostname WEB1 is taken")
	for _, name := range []string{"", "localhost", "-a", "a b", "a\nb", strings.Repeat("a", 64)} {
		w.refused(w.agent(name).register(token), "hostname")
	}
	decoded[protocol.RegisterReply](w, w.agent("web2").register(token))
	w.refused(w.agent("a").register(token), "used up")
	token = w.token(1)
	w.now = w.now.Add(24 * time.Hour)
	w.refused(w.agent("a").register(token), "expired")
	if got := w.instances(); len(got) != 2 {
		t.Errorf("the stack has %+v", got)
	}
}

func TestOneKeyGivesOneInstance(t *testing.T) {
	w := newWorld(t)
	a, token := w.agent("a"), w.token(1)
	a.sig.InstanceID = decoded[protocol.RegisterReply](w, a.register(token)).InstanceID
	if again := decoded[protocol.RegisterReply](w, a.register(token)); again.InstanceID != a.sig.InstanceID || len(w.instances()) != 1 {
		t.Errorf("the second registration gave %+v", again)
	}
	clone := *a
	clone.sig.Machine = "other"
	w.refused(clone.register(token), protocol.CodeCloned)
	w.refused(clone.post(protocol.PathHeartbeat, nil), protocol.CodeCloned)

	w.stackID = ask[operator.CreateStackResult](w, "CreateStack", operator.CreateStackRequest{Name: "other"}).StackId
	w.refused(a.register(w.token(1)), "in another stack")
	if got := w.instances(); len(got) > 0 {
		t.Errorf("the other stack has %+v", got)
	}
}

func TestARequestCannotBeReplayedChangedOrForged(t *testing.T) {
	w := newWorld(t)
	a, b := w.joined("a"), w.joined("b")
	request := a.signed(protocol.PathHeartbeat, protocol.HeartbeatRequest{})
	changed, moved := request, request
	changed.Body, moved.Path = []byte(`{"running":"x"}`), protocol.PathStart
	w.refused(w.api.Serve(t.Context(), changed), protocol.CodeBadSignature)
	w.refused(w.api.Serve(t.Context(), moved), protocol.CodeBadSignature)
	decoded[protocol.HeartbeatReply](w, w.api.Serve(t.Context(), request))
	w.refused(w.api.Serve(t.Context(), request), protocol.CodeStale)

	theirs := b.next().CommandID
	w.refused(a.post(protocol.PathStart, protocol.StartRequest{CommandID: theirs}), protocol.CodeCommandGone)
	w.refused(a.post(protocol.PathFinish, protocol.FinishRequest{CommandID: theirs}), protocol.CodeCommandGone)
	w.refused(a.post(protocol.PathUpload, protocol.UploadRequest{CommandID: theirs}), protocol.CodeCommandGone)
	a.sig.InstanceID = b.sig.InstanceID
	w.refused(a.post(protocol.PathHeartbeat, nil), protocol.CodeBadSignature)
}

func TestFactsAreValidatedBeforeTheyReachPeers(t *testing.T) {
	w := newWorld(t)
	a := w.joined("a")
	for _, facts := range []protocol.Facts{{PrivateIP: "192.0.2.1 evil\n"}, {PrivateIP: "fe80::1%\nx"}, {PrivateIP: "192.0.2.1", OSName: "$(id)"}} {
		w.refused(a.post(protocol.PathHeartbeat, protocol.HeartbeatRequest{Facts: &facts}), "the fact")
	}
}

func TestOnlyAssignedInstancesGetCookbooksAndMergedJSON(t *testing.T) {
	a := newWorld(t).joined("a").work()
	if run := a.last(); run.Cookbooks != nil || run.CustomJSON != nil {
		t.Errorf("an unassigned instance got %+v", run)
	}
	ask[operator.CreateDeploymentResult](a.assign("web").work().world, "CreateDeployment", operator.CreateDeploymentRequest{
		StackId: a.stackID, CustomJson: `{"a": {"web": 2}}`,
		Command: operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": {"shop::web"}}},
	})
	const want = `{"a":{"stack":1,"list":[2],"gone":null,"web":2},"big":12345678901234567890}`
	if run := a.work().last(); run.Cookbooks == nil || string(run.CustomJSON) != want {
		t.Errorf("got %s, want %s", run.CustomJSON, want)
	}
}

func TestADeletedInstanceLosesItsKeyAndFreesItsName(t *testing.T) {
	w := newWorld(t)
	a := w.joined("a").work()
	ask[operator.Accepted](w, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: a.sig.InstanceID, Force: true})
	a.is(rules.Deleted)
	w.refused(a.post(protocol.PathHeartbeat, nil), protocol.CodeRevoked)
	w.refused(a.register(w.token(1)), protocol.CodeRevoked)
	w.joined("a").work().is(rules.Registered)
}

func TestTheFirstResultStandsWithoutControlCharacters(t *testing.T) {
	w := newWorld(t)
	a := w.joined("a")
	id := a.next().CommandID
	decoded[protocol.Run](w, a.post(protocol.PathStart, protocol.StartRequest{CommandID: id}))
	for _, result := range []protocol.Result{{Outcome: protocol.Failed, Failure: &protocol.Failure{Message: "no\x1b[31m\x1b\a!"}}, {Outcome: protocol.Succeeded}} {
		decoded[struct{}](w, a.post(protocol.PathFinish, protocol.FinishRequest{CommandID: id, Result: result}))
	}
	if reason := a.work().is(rules.SetupFailed).instances()[0].StatusReason; reason != "Setup failed: no!" {
		t.Errorf("the reason is %q", reason)
	}
}

func TestAnOperatorsConfigureSeesAHostWhoseWaveIsStillHeldBack(t *testing.T) {
	w := newWorld(t)
	hosts := []*agent{w.joined("web1").work(), w.joined("web2").work()}
	for _, a := range hosts {
		ask[operator.Empty](w, "AssignInstance", operator.AssignInstanceRequest{InstanceId: a.sig.InstanceID, LayerIds: []string{w.layers["web"]}})
		a.work()
	}
	ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{StackId: w.stackID, Command: operator.DeploymentCommand{Name: "configure"}})
	runs := hosts[0].work().runs
	if last := runs[len(runs)-1]; last.DeploymentID == "" || len(last.Peers) != 2 || last.Peers[1].Status != "online" {
		t.Errorf("the last run is %+v", last)
	}
}
