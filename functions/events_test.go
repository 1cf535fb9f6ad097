package functions_test

import (
	"errors"
	"fmt"
	"testing"

	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/protocol"
)

func TestEventsAreOnlyHints(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"all lost":              func(w *world) { w.lossy = true },
		"doubled and reordered": func(w *world) { w.doubled = true },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			spoil(w)
			agents := []*agent{w.joined("a"), w.joined("b"), w.joined("c")}
			wait := func() {
				for range 4 {
					w.minute()
					for _, a := range agents {
						a.work()
					}
				}
			}
			wait()
			for _, a := range agents {
				a.is(rules.Registered).assign("web")
			}
			wait()
			id := ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{
				StackId: w.stackID, Command: operator.DeploymentCommand{Name: "configure"},
			}).DeploymentId
			wait()

			d := ask[operator.DescribeDeploymentsResult](w, "DescribeDeployments", operator.DescribeDeploymentsRequest{StackId: w.stackID}).Deployments[0]
			if d.DeploymentId != id || d.Status != "successful" {
				t.Errorf("the deployment is %+v", d)
			}
			for _, a := range agents {
				setups, deployed := 0, 0
				for _, run := range a.is(rules.Online).runs {
					if run.Type == protocol.Setup {
						setups++
					}
					if run.DeploymentID == id {
						deployed++
					}
				}
				peers := a.last().Peers
				if setups != 2 || deployed != 1 || len(peers) != 3 || peers[2].Status != "online" {
					t.Errorf("%s ran %d Setups and %d of the deployment, and last saw %v", a.name, setups, deployed, peers)
				}
			}
		})
	}
}

func TestASilentAgentIsLostAndComesBack(t *testing.T) {
	w := newWorld(t)
	quiet, other := w.joined("quiet").work().assign("web").work(), w.joined("other").work().assign("web").work()
	w.minute()
	quiet.work()
	for range 7 {
		other.work()
		w.minute()
	}
	quiet.is(rules.ConnectionLost)
	if cause := other.work().last().Cause; cause[len(cause)-10:] != "quiet left" {
		t.Errorf("the peer's last Configure was for %q", cause)
	}
	quiet.next()
	quiet.work().is(rules.Online)
}

func TestSetupSeesPeersWhoseWaveIsHeldBack(t *testing.T) {
	w := newWorld(t)
	db, web := w.joined("db1").work(), w.joined("web1").work()
	web.assign("web")
	db.assign("db").work().is(rules.Online)
	var got string
	for _, p := range web.work().runs[1].Peers {
		got += fmt.Sprintf("%s %s;", p.Hostname, p.Status)
	}
	if got != "db1 online;web1 assigning;" {
		t.Errorf("the Setup saw %s", got)
	}
}

func TestAFailedRingIsShownOnItsCommand(t *testing.T) {
	w := newWorld(t)
	w.ringErr = errors.New("nobody home")
	a := w.joined("a")
	c := ask[operator.DescribeCommandsResult](w, "DescribeCommands", operator.DescribeCommandsRequest{InstanceId: a.sig.InstanceID}).Commands[0]
	if c.DeliveryError != "nobody home" {
		t.Errorf("the command shows %q", c.DeliveryError)
	}
	a.work().is(rules.Registered)
}
