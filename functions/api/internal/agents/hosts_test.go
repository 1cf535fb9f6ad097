package agents_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"muster/events"
	"muster/functions/dispatch"
	"muster/shared/aws/runcommand"
	"muster/shared/installation"
	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/moto"
	"muster/test/plane"
	"muster/test/standin"
)

// fleetWorld is a world whose hosts can enrol with a stand-in for SSM.
type fleetWorld struct {
	*plane.World
	ssm *standin.SSM
}

func newFleetWorld(t *testing.T) fleetWorld {
	w := fleetWorld{plane.NewWorld(t), standin.NewSSM(nil)}
	w.API.Fleet = runcommand.NewFleet(moto.Config(t, w.ssm), runcommand.Owner{Installation: "main", HostRole: "hosts"})
	return w
}

func (w fleetWorld) invited(name string) *plane.Agent {
	a := w.Agent(name)
	reply := plane.Decoded[protocol.RegisterReply](w.World, a.Register(plane.Decoded[operator.CreateJoinTokenResult](w.World, w.SSMToken()).Token))
	if a.Sig.InstanceID = reply.InstanceID; reply.SSM == nil || reply.SSM.Region != moto.Region {
		w.T.Fatalf("got the invitation %+v", reply.SSM)
	}
	return a
}

func (w fleetWorld) redeem(activation *protocol.Activation) (node string) {
	node, err := w.ssm.Redeem(activation.ID, activation.Code)
	w.Must(err)
	return node
}

func (w fleetWorld) holds(activations, nodes int) {
	w.T.Helper()
	withdrawals, err := w.DB.Withdrawals(w.T.Context(), "", records.Page{})
	if len(w.ssm.Activations()) != activations || len(w.ssm.Nodes()) != nodes || len(withdrawals) > 0 || err != nil {
		w.T.Fatalf("SSM has %+v and %+v, and %+v are to be withdrawn (%v)", w.ssm.Activations(), w.ssm.Nodes(), withdrawals, err)
	}
}

func TestSSMIsRefusedWhereThereIsNone(t *testing.T) {
	w := plane.NewWorld(t)
	w.Refused(w.SSMToken(), "--ssm")
}

func TestOnlyAUsableSSMTokenLetsAHostEnrol(t *testing.T) {
	w := newFleetWorld(t)
	a, b := w.Joined("a"), w.Joined("b")
	w.Refused(a.Post(protocol.PathEnrol, protocol.EnrolRequest{}), "may not enrol")
	token := plane.Decoded[operator.CreateJoinTokenResult](w.World, w.SSMToken()).Token
	for range 2 {
		plane.Decoded[protocol.RegisterReply](w.World, a.Register(token))
	}
	a.Enrol(protocol.EnrolRequest{})
	w.Refused(b.Register(token), "used up")
	w.holds(1, 0)
}

func TestAHostIsRungAtTheNodeThatUsedItsActivation(t *testing.T) {
	w := newFleetWorld(t)
	a := w.invited("a")
	node := w.redeem(a.Enrol(protocol.EnrolRequest{}).Activation)
	a.Work().Is(rules.Registered)
	if want := "setup " + node; !slices.Contains(w.Rings, want) {
		t.Errorf("got the rings %q, want %q", w.Rings, want)
	}
	if made := w.ssm.Activations()[0]; made.Limit != 1 || made.Role != "hosts" || made.Tags[installation.Tag] != "main" {
		t.Errorf("the activation is %+v", made)
	}
}

func TestAResentEnrolmentLeavesOneActivation(t *testing.T) {
	w := newFleetWorld(t)
	a := w.invited("a")
	a.Enrol(protocol.EnrolRequest{})
	w.redeem(a.Enrol(protocol.EnrolRequest{}).Activation)
	last := a.Enrol(protocol.EnrolRequest{}).Activation
	node := w.redeem(last)
	if again := a.Enrol(protocol.EnrolRequest{UsedActivationID: last.ID}); again.Activation != nil {
		t.Error("an enrolled host got another activation")
	}
	w.Settle()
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
	w.API.DB.Store = noEnrolments{w.DB.Store}
	if r := a.Post(protocol.PathEnrol, protocol.EnrolRequest{}); r.Status != http.StatusInternalServerError {
		t.Errorf("got %d: %s", r.Status, r.Body)
	}
	w.holds(0, 0)
}

func TestDeregisteringReleasesTheNode(t *testing.T) {
	w := newFleetWorld(t)
	a := w.invited("a")
	w.redeem(a.Enrol(protocol.EnrolRequest{}).Activation)
	plane.Ask[operator.Accepted](w.World, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: a.Work().Sig.InstanceID})
	w.Settle()
	w.holds(1, 1) // the agent has yet to be told
	plane.Decoded[protocol.Run](w.World, a.Post(protocol.PathStart, protocol.StartRequest{CommandID: a.Next().CommandID}))
	w.Settle()
	a.Is(rules.Deleted)
	w.holds(0, 0)
}

func TestTheSweepReleasesANodeWhoseEventsAndStackAreGone(t *testing.T) {
	w := newFleetWorld(t)
	w.Lossy = true
	a := w.invited("a")
	w.redeem(a.Enrol(protocol.EnrolRequest{}).Activation)
	plane.Ask[operator.Accepted](w.World, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: a.Sig.InstanceID, Force: true})
	plane.Ask[operator.ApplyStackResult](w.World, "ApplyStack", operator.ApplyStackRequest{Name: "shop"})
	plane.Ask[operator.Empty](w.World, "DeleteStack", operator.DeleteStackRequest{StackId: w.StackID})
	if w.Minute(); len(w.ssm.Nodes()) != 1 {
		t.Fatal("no event was lost")
	}
	w.Lossy = false
	w.Minute()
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
	w.API.Fleet = believing{w.API.Fleet}
	a := w.invited("a")
	w.Refused(a.Post(protocol.PathEnrol, protocol.EnrolRequest{EC2: &protocol.EC2Proof{}}), "not proven")
	a.Enrol(protocol.EnrolRequest{EC2: &protocol.EC2Proof{Authorization: "i-1"}})
	w.Refused(a.Post(protocol.PathEnrol, protocol.EnrolRequest{EC2: &protocol.EC2Proof{Authorization: "i-2"}}), "cannot become another machine")
	w.Refused(a.Post(protocol.PathEnrol, protocol.EnrolRequest{}), "cannot become another machine")
	w.Settle()
	i := plane.Ask[operator.DescribeInstancesResult](w.World, "DescribeInstances", operator.DescribeInstancesRequest{StackId: w.StackID}).Instances[0]
	if i.Ec2InstanceId != "i-1" || i.InfrastructureClass != "ec2" || !slices.Contains(w.Rings, "setup i-1") {
		t.Errorf("got %+v, and the rings %q", i, w.Rings)
	}
	w.holds(0, 0)
}

func TestDoorbellsAreDescribed(t *testing.T) {
	w := newFleetWorld(t)
	w.RingErr = errors.New("nobody home")
	w.Joined("a")
	w.RingErr = nil
	node := w.redeem(w.invited("b").Enrol(protocol.EnrolRequest{}).Activation)
	w.invited("c").Enrol(protocol.EnrolRequest{})
	got := w.Doorbells()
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
	w := plane.NewWorld(t)
	w.RingErr = errors.New("nobody home")
	a := w.Joined("a")
	for range 4 {
		w.Minute()
	}
	commands, _, err := w.DB.Commands(t.Context(), a.Sig.InstanceID, records.Page{})
	if first := commands[len(commands)-1]; err != nil || first.Failure == nil || !strings.HasSuffix(first.Failure.Message, "its doorbell failed: nobody home") {
		t.Errorf("got %+v (%v)", first, err)
	}
}

func TestAStackMayLeaveWavesOfConfigureToTheHeartbeat(t *testing.T) {
	w := newFleetWorld(t)
	definition := w.Definition()
	definition.Settings = operator.Settings{ConfigureBy: "post"}
	w.Refused(w.Call("ApplyStack", definition), "use doorbell or heartbeat")
	definition.Settings = operator.Settings{ConfigureBy: "heartbeat", AnswerTimeoutSeconds: 119}
	w.Refused(w.Call("ApplyStack", definition), "settings.answer-timeout")
	definition.Settings.AnswerTimeoutSeconds = 120
	plane.Ask[operator.ApplyStackResult](w.World, "ApplyStack", definition)

	a := w.invited("a")
	node := w.redeem(a.Enrol(protocol.EnrolRequest{}).Activation)
	a.Work().Assign("web").Work()
	w.Minute()
	if a.Work().Last().Type != protocol.Configure || !slices.Equal(w.Rings, []string{"setup " + node, "setup " + node}) {
		t.Fatalf("the host last ran %s, after the rings %q", a.Last().Type, w.Rings)
	}
	plane.Ask[operator.CreateDeploymentResult](w.World, "CreateDeployment", operator.CreateDeploymentRequest{StackId: w.StackID, Command: operator.DeploymentCommand{Name: "configure"}})
	if w.Settle(); !slices.Contains(w.Rings, "configure "+node) {
		t.Errorf("an operator's Configure was not rung: %q", w.Rings)
	}
}

func TestAFailedRingIsRetriedOnlyWhileTheAgentNeedsIt(t *testing.T) {
	w := plane.NewWorld(t)
	a := w.Joined("a")
	w.RingErr = errors.New("nobody home")
	retried := func(commandID string) bool {
		issued := events.New(events.CommandIssued, w.Now, events.Command{CommandID: commandID})
		return dispatch.Handler{DB: w.DB, Doorbell: w}.Handle(t.Context(), []events.Event{issued})[0] != nil
	}
	setup := a.Next().CommandID
	if !retried(setup) {
		t.Error("a waiting command was given up")
	}
	if a.Work().Assign("web").Work(); retried(setup) {
		t.Error("an ended command was tried again")
	}
	w.Minute()
	a.Work()
	for range 2 {
		plane.Ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{
			StackId: w.StackID, InstanceIds: []string{a.Sig.InstanceID}, Command: operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": {"shop::web"}}},
		})
		w.Settle()
	}
	i, err := w.DB.Instance(t.Context(), a.Sig.InstanceID)
	if w.Must(err); !retried(i.Queue[1]) {
		t.Error("a command behind one that waits was given up")
	}
	if plane.Decoded[protocol.Run](w, a.Post(protocol.PathStart, protocol.StartRequest{CommandID: i.Queue[0]})); retried(i.Queue[1]) {
		t.Error("a command behind a run was tried again")
	}
}
