package functions_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"muster/events"
	"muster/functions/api"
	"muster/functions/dispatch"
	"muster/shared/aws/runcommand"
	"muster/shared/installation"
	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/moto"
	"muster/test/standin"
)

// fleetWorld is a world whose hosts can enrol with a stand-in for SSM.
type fleetWorld struct {
	*world
	ssm *standin.SSM
}

func newFleetWorld(t *testing.T) fleetWorld {
	w := fleetWorld{newWorld(t), standin.NewSSM(nil)}
	w.api.Fleet = runcommand.NewFleet(moto.Config(t, w.ssm), runcommand.Owner{Installation: "main", HostRole: "hosts"})
	return w
}

func (w *world) ssmToken() api.Response {
	return w.call("CreateJoinToken", operator.CreateJoinTokenRequest{StackId: w.stackID, Ssm: true})
}

func (w fleetWorld) invited(name string) *agent {
	a := w.agent(name)
	reply := decoded[protocol.RegisterReply](w.world, a.register(decoded[operator.CreateJoinTokenResult](w.world, w.ssmToken()).Token))
	if a.sig.InstanceID = reply.InstanceID; reply.SSM == nil || reply.SSM.Region != moto.Region {
		w.t.Fatalf("got the invitation %+v", reply.SSM)
	}
	return a
}

func (a *agent) enrol(r protocol.EnrolRequest) protocol.EnrolReply {
	a.t.Helper()
	return decoded[protocol.EnrolReply](a.world, a.post(protocol.PathEnrol, r))
}

func (w fleetWorld) redeem(activation *protocol.Activation) (node string) {
	node, err := w.ssm.Redeem(activation.ID, activation.Code)
	w.must(err)
	return node
}

func (w fleetWorld) holds(activations, nodes int) {
	w.t.Helper()
	withdrawals, err := w.db.Withdrawals(w.t.Context(), "", records.Page{})
	if len(w.ssm.Activations()) != activations || len(w.ssm.Nodes()) != nodes || len(withdrawals) > 0 || err != nil {
		w.t.Fatalf("SSM has %+v and %+v, and %+v are to be withdrawn (%v)", w.ssm.Activations(), w.ssm.Nodes(), withdrawals, err)
	}
}

func (w *world) doorbells() []operator.Doorbell {
	return ask[operator.DescribeDoorbellsResult](w, "DescribeDoorbells", operator.DescribeDoorbellsRequest{StackId: w.stackID}).Doorbells
}

func TestSSMIsRefusedWhereThereIsNone(t *testing.T) {
	w := newWorld(t)
	w.refused(w.ssmToken(), "--ssm")
}

func TestOnlyAUsableSSMTokenLetsAHostEnrol(t *testing.T) {
	w := newFleetWorld(t)
	a, b := w.joined("a"), w.joined("b")
	w.refused(a.post(protocol.PathEnrol, protocol.EnrolRequest{}), "may not enrol")
	token := decoded[operator.CreateJoinTokenResult](w.world, w.ssmToken()).Token
	for range 2 {
		decoded[protocol.RegisterReply](w.world, a.register(token))
	}
	a.enrol(protocol.EnrolRequest{})
	w.refused(b.register(token), "used up")
	w.holds(1, 0)
}

func TestAHostIsRungAtTheNodeThatUsedItsActivation(t *testing.T) {
	w := newFleetWorld(t)
	a := w.invited("a")
	node := w.redeem(a.enrol(protocol.EnrolRequest{}).Activation)
	a.work().is(rules.Registered)
	if want := "setup " + node; !slices.Contains(w.rings, want) {
		t.Errorf("got the rings %q, want %q", w.rings, want)
	}
	if made := w.ssm.Activations()[0]; made.Limit != 1 || made.Role != "hosts" || made.Tags[installation.Tag] != "main" {
		t.Errorf("the activation is %+v", made)
	}
}

func TestAResentEnrolmentLeavesOneActivation(t *testing.T) {
	w := newFleetWorld(t)
	a := w.invited("a")
	a.enrol(protocol.EnrolRequest{})
	w.redeem(a.enrol(protocol.EnrolRequest{}).Activation)
	last := a.enrol(protocol.EnrolRequest{}).Activation
	node := w.redeem(last)
	if again := a.enrol(protocol.EnrolRequest{UsedActivationID: last.ID}); again.Activation != nil {
		t.Error("an enrolled host got another activation")
	}
	w.settle()
	if w.holds(1, 1); w.ssm.Nodes()[0].ID != node {
		t.Errorf("SSM kept %+v, and not %s", w.ssm.Nodes(), node)
	}
}

// noEnrolments fails each commit that would store an activation.
type noEnrolments struct{ ports.Store }

func (s noEnrolments) Commit(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	if slices.ContainsFunc(writes, func(w ports.Write) bool { return strings.Contains(string(w.Data), "activation_id") }) {
		return errors.New("the store is down")
	}
	return s.Store.Commit(ctx, writes, announce)
}

func TestAnActivationThatCannotBeStoredIsDeleted(t *testing.T) {
	w := newFleetWorld(t)
	a := w.invited("a")
	w.api.DB.Store = noEnrolments{w.db.Store}
	if r := a.post(protocol.PathEnrol, protocol.EnrolRequest{}); r.Status != http.StatusInternalServerError {
		t.Errorf("got %d: %s", r.Status, r.Body)
	}
	w.holds(0, 0)
}

func TestDeregisteringReleasesTheNode(t *testing.T) {
	w := newFleetWorld(t)
	a := w.invited("a")
	w.redeem(a.enrol(protocol.EnrolRequest{}).Activation)
	ask[operator.Accepted](w.world, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: a.work().sig.InstanceID})
	w.settle()
	w.holds(1, 1) // the agent has yet to be told
	decoded[protocol.Run](w.world, a.post(protocol.PathStart, protocol.StartRequest{CommandID: a.next().CommandID}))
	w.settle()
	a.is(rules.Deleted)
	w.holds(0, 0)
}

func TestTheSweepReleasesANodeWhoseEventsAndStackAreGone(t *testing.T) {
	w := newFleetWorld(t)
	w.lossy = true
	a := w.invited("a")
	w.redeem(a.enrol(protocol.EnrolRequest{}).Activation)
	ask[operator.Accepted](w.world, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: a.sig.InstanceID, Force: true})
	ask[operator.ApplyStackResult](w.world, "ApplyStack", operator.ApplyStackRequest{Name: "shop"})
	ask[operator.Empty](w.world, "DeleteStack", operator.DeleteStackRequest{StackId: w.stackID})
	if w.minute(); len(w.ssm.Nodes()) != 1 {
		t.Fatal("no event was lost")
	}
	w.lossy = false
	w.minute()
	w.holds(0, 0)
}

// believing takes a proof's Authorization for the EC2 ID that it proves.
type believing struct{ ports.Fleet }

func (believing) Prove(_ context.Context, _ string, proof protocol.EC2Proof) (string, error) {
	if proof.Authorization == "" {
		return "", ports.ErrUnproven
	}
	return proof.Authorization, nil
}

func TestAProvenEC2IDIsShownRungAndKept(t *testing.T) {
	w := newFleetWorld(t)
	w.api.Fleet = believing{w.api.Fleet}
	a := w.invited("a")
	w.refused(a.post(protocol.PathEnrol, protocol.EnrolRequest{EC2: &protocol.EC2Proof{}}), "not proven")
	a.enrol(protocol.EnrolRequest{EC2: &protocol.EC2Proof{Authorization: "i-1"}})
	w.refused(a.post(protocol.PathEnrol, protocol.EnrolRequest{EC2: &protocol.EC2Proof{Authorization: "i-2"}}), "cannot become another machine")
	w.refused(a.post(protocol.PathEnrol, protocol.EnrolRequest{}), "cannot become another machine")
	w.settle()
	i := ask[operator.DescribeInstancesResult](w.world, "DescribeInstances", operator.DescribeInstancesRequest{StackId: w.stackID}).Instances[0]
	if i.Ec2InstanceId != "i-1" || i.InfrastructureClass != "ec2" || !slices.Contains(w.rings, "setup i-1") {
		t.Errorf("got %+v, and the rings %q", i, w.rings)
	}
	w.holds(0, 0)
}

func TestDoorbellsAreDescribed(t *testing.T) {
	w := newFleetWorld(t)
	w.ringErr = errors.New("nobody home")
	w.joined("a")
	w.ringErr = nil
	node := w.redeem(w.invited("b").enrol(protocol.EnrolRequest{}).Activation)
	w.invited("c").enrol(protocol.EnrolRequest{})
	got := w.doorbells()
	for n := range got {
		got[n].InstanceId = ""
	}
	want := []operator.Doorbell{
		{Hostname: "a", Kind: operator.DoorbellHeartbeatOnly, LastDeliveryError: "nobody home"},
		{Hostname: "b", Kind: operator.DoorbellSsm, ManagedId: node, PingStatus: operator.PingOnline},
		{Hostname: "c", Kind: operator.DoorbellSsm, PingStatus: operator.PingNotRegistered},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnUnansweredCommandNamesItsDoorbellsFault(t *testing.T) {
	w := newWorld(t)
	w.ringErr = errors.New("nobody home")
	a := w.joined("a")
	for range 4 {
		w.minute()
	}
	commands, _, err := w.db.Commands(t.Context(), a.sig.InstanceID, records.Page{})
	if first := commands[len(commands)-1]; err != nil || first.Failure == nil || !strings.HasSuffix(first.Failure.Message, "its doorbell failed: nobody home") {
		t.Errorf("got %+v (%v)", first, err)
	}
}

func TestAStackMayLeaveWavesOfConfigureToTheHeartbeat(t *testing.T) {
	w := newFleetWorld(t)
	definition := w.definition()
	definition.Settings = operator.Settings{ConfigureBy: "post"}
	w.refused(w.call("ApplyStack", definition), "use doorbell or heartbeat")
	definition.Settings = operator.Settings{ConfigureBy: "heartbeat", AnswerTimeoutSeconds: 119}
	w.refused(w.call("ApplyStack", definition), "settings.answer-timeout")
	definition.Settings.AnswerTimeoutSeconds = 120
	ask[operator.ApplyStackResult](w.world, "ApplyStack", definition)

	a := w.invited("a")
	node := w.redeem(a.enrol(protocol.EnrolRequest{}).Activation)
	a.work().assign("web").work()
	w.minute()
	if a.work().last().Type != protocol.Configure || !slices.Equal(w.rings, []string{"setup " + node, "setup " + node}) {
		t.Fatalf("the host last ran %s, after the rings %q", a.last().Type, w.rings)
	}
	ask[operator.CreateDeploymentResult](w.world, "CreateDeployment", operator.CreateDeploymentRequest{StackId: w.stackID, Command: operator.DeploymentCommand{Name: "configure"}})
	if w.settle(); !slices.Contains(w.rings, "configure "+node) {
		t.Errorf("an operator's Configure was not rung: %q", w.rings)
	}
}

func TestAFailedRingIsRetriedOnlyWhileTheAgentNeedsIt(t *testing.T) {
	w := newWorld(t)
	a := w.joined("a")
	w.ringErr = errors.New("nobody home")
	retried := func(commandID string) bool {
		issued := events.New(events.CommandIssued, w.now, events.Command{CommandID: commandID})
		return dispatch.Handler{DB: w.db, Doorbell: w}.Handle(t.Context(), []events.Event{issued})[0] != nil
	}
	setup := a.next().CommandID
	if !retried(setup) {
		t.Error("a waiting command was given up")
	}
	if a.work().assign("web").work(); retried(setup) {
		t.Error("an ended command was tried again")
	}
	w.minute()
	a.work()
	for range 2 {
		ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{
			StackId: w.stackID, InstanceIds: []string{a.sig.InstanceID}, Command: operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": {"shop::web"}}},
		})
		w.settle()
	}
	i, err := w.db.Instance(t.Context(), a.sig.InstanceID)
	if w.must(err); !retried(i.Queue[1]) {
		t.Error("a command behind one that waits was given up")
	}
	if decoded[protocol.Run](w, a.post(protocol.PathStart, protocol.StartRequest{CommandID: i.Queue[0]})); retried(i.Queue[1]) {
		t.Error("a command behind a run was tried again")
	}
}
