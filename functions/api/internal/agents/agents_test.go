package agents_test

import (
	"strings"
	"testing"
	"time"

	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/test/plane"
)

func TestBadRegistrationsAreRefusedByNameAndCostNothing(t *testing.T) {
	w := plane.NewWorld(t)
	w.Joined("web1")
	token := w.Token(1)
	wrong := token[:len(token)-8] + "00000000"
	w.Refused(w.Agent("a").Register(wrong), "token is wrong")
	w.Refused(w.Agent("a").Register("nonsense"), "token is wrong")
	w.Refused(w.Agent("WEB1").Register(token), "hostname WEB1 is taken")
	for _, name := range []string{"", "localhost", "-a", "a b", "a\nb", strings.Repeat("a", 64)} {
		w.Refused(w.Agent(name).Register(token), "hostname")
	}
	plane.Decoded[protocol.RegisterReply](w, w.Agent("web2").Register(token))
	w.Refused(w.Agent("a").Register(token), "used up")
	token = w.Token(1)
	w.Now = w.Now.Add(24 * time.Hour)
	w.Refused(w.Agent("a").Register(token), "expired")
	if got := w.Instances(); len(got) != 2 {
		t.Errorf("the stack has %+v", got)
	}
}

func TestOneKeyGivesOneInstance(t *testing.T) {
	w := plane.NewWorld(t)
	a, token := w.Agent("a"), w.Token(1)
	a.Sig.InstanceID = plane.Decoded[protocol.RegisterReply](w, a.Register(token)).InstanceID
	if again := plane.Decoded[protocol.RegisterReply](w, a.Register(token)); again.InstanceID != a.Sig.InstanceID || len(w.Instances()) != 1 {
		t.Errorf("the second registration gave %+v", again)
	}
	clone := *a
	clone.Sig.Machine = "other"
	w.Refused(clone.Register(token), protocol.CodeCloned)
	w.Refused(clone.Post(protocol.PathHeartbeat, nil), protocol.CodeCloned)

	w.StackID = plane.Ask[operator.CreateStackResult](w, "CreateStack", operator.CreateStackRequest{Name: "other"}).StackId
	w.Refused(a.Register(w.Token(1)), "in another stack")
	if got := w.Instances(); len(got) > 0 {
		t.Errorf("the other stack has %+v", got)
	}
}

func TestARequestCannotBeReplayedChangedOrForged(t *testing.T) {
	w := plane.NewWorld(t)
	a, b := w.Joined("a"), w.Joined("b")
	request := a.Signed(protocol.PathHeartbeat, protocol.HeartbeatRequest{})
	changed, moved := request, request
	changed.Body, moved.Path = []byte(`{"running":"x"}`), protocol.PathStart
	w.Refused(w.API.Serve(t.Context(), changed), protocol.CodeBadSignature)
	w.Refused(w.API.Serve(t.Context(), moved), protocol.CodeBadSignature)
	plane.Decoded[protocol.HeartbeatReply](w, w.API.Serve(t.Context(), request))
	w.Refused(w.API.Serve(t.Context(), request), protocol.CodeStale)

	theirs := b.Next().CommandID
	w.Refused(a.Post(protocol.PathStart, protocol.StartRequest{CommandID: theirs}), protocol.CodeCommandGone)
	w.Refused(a.Post(protocol.PathFinish, protocol.FinishRequest{CommandID: theirs}), protocol.CodeCommandGone)
	w.Refused(a.Post(protocol.PathUpload, protocol.UploadRequest{CommandID: theirs}), protocol.CodeCommandGone)
	a.Sig.InstanceID = b.Sig.InstanceID
	w.Refused(a.Post(protocol.PathHeartbeat, nil), protocol.CodeBadSignature)
}

func TestFactsAreValidatedBeforeTheyReachPeers(t *testing.T) {
	w := plane.NewWorld(t)
	a := w.Joined("a")
	for _, facts := range []protocol.Facts{{PrivateIP: "192.0.2.1 evil\n"}, {PrivateIP: "fe80::1%\nx"}, {PrivateIP: "192.0.2.1", OSName: "$(id)"}} {
		w.Refused(a.Post(protocol.PathHeartbeat, protocol.HeartbeatRequest{Facts: &facts}), "the fact")
	}
}

func TestOnlyAssignedInstancesGetCookbooksAndMergedJSON(t *testing.T) {
	a := plane.NewWorld(t).Joined("a").Work()
	if run := a.Last(); run.Cookbooks != nil || run.CustomJSON != nil {
		t.Errorf("an unassigned instance got %+v", run)
	}
	plane.Ask[operator.CreateDeploymentResult](a.Assign("web").Work().World, "CreateDeployment", operator.CreateDeploymentRequest{
		StackId: a.StackID, CustomJson: `{"a": {"web": 2}}`,
		Command: operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": {"shop::web"}}},
	})
	const want = `{"a":{"stack":1,"list":[2],"gone":null,"web":2},"big":12345678901234567890}`
	if run := a.Work().Last(); run.Cookbooks == nil || string(run.CustomJSON) != want {
		t.Errorf("got %s, want %s", run.CustomJSON, want)
	}
}

func TestADeletedInstanceLosesItsKeyAndFreesItsName(t *testing.T) {
	w := plane.NewWorld(t)
	a := w.Joined("a").Work()
	plane.Ask[operator.Accepted](w, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: a.Sig.InstanceID, Force: true})
	a.Is(rules.Deleted)
	w.Refused(a.Post(protocol.PathHeartbeat, nil), protocol.CodeRevoked)
	w.Refused(a.Register(w.Token(1)), protocol.CodeRevoked)
	w.Joined("a").Work().Is(rules.Registered)
}

func TestTheFirstResultStandsWithoutControlCharacters(t *testing.T) {
	w := plane.NewWorld(t)
	a := w.Joined("a")
	id := a.Next().CommandID
	plane.Decoded[protocol.Run](w, a.Post(protocol.PathStart, protocol.StartRequest{CommandID: id}))
	for _, result := range []protocol.Result{{Outcome: protocol.Failed, Failure: &protocol.Failure{Message: "no\x1b[31m\x1b\a!"}}, {Outcome: protocol.Succeeded}} {
		plane.Decoded[struct{}](w, a.Post(protocol.PathFinish, protocol.FinishRequest{CommandID: id, Result: result}))
	}
	if reason := a.Work().Is(rules.SetupFailed).Instances()[0].StatusReason; reason != "Setup failed: no!" {
		t.Errorf("the reason is %q", reason)
	}
}

func TestAnOperatorsConfigureSeesAHostWhoseWaveIsStillHeldBack(t *testing.T) {
	w := plane.NewWorld(t)
	hosts := []*plane.Agent{w.Joined("web1").Work(), w.Joined("web2").Work()}
	for _, a := range hosts {
		plane.Ask[operator.Empty](w, "AssignInstance", operator.AssignInstanceRequest{InstanceId: a.Sig.InstanceID, LayerIds: []string{w.Layers["web"]}})
		a.Work()
	}
	plane.Ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{StackId: w.StackID, Command: operator.DeploymentCommand{Name: "configure"}})
	runs := hosts[0].Work().Runs
	if last := runs[len(runs)-1]; last.DeploymentID == "" || len(last.Peers) != 2 || last.Peers[1].Status != "online" {
		t.Errorf("the last run is %+v", last)
	}
}
