package lifecycle_test

import (
	"errors"
	"fmt"
	"testing"

	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/test/plane"
)

func TestEventsAreOnlyHints(t *testing.T) {
	for name, spoil := range map[string]func(*plane.World){
		"all lost":              func(w *plane.World) { w.Lossy = true },
		"doubled and reordered": func(w *plane.World) { w.Doubled = true },
	} {
		t.Run(name, func(t *testing.T) {
			w := plane.NewWorld(t)
			spoil(w)
			agents := []*plane.Agent{w.Joined("a"), w.Joined("b"), w.Joined("c")}
			wait := func() {
				for range 4 {
					w.Minute()
					for _, a := range agents {
						a.Work()
					}
				}
			}
			wait()
			for _, a := range agents {
				a.Is(rules.Registered).Assign("web")
			}
			wait()
			id := plane.Ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{
				StackId: w.StackID, Command: operator.DeploymentCommand{Name: "configure"},
			}).DeploymentId
			wait()

			d := plane.Ask[operator.DescribeDeploymentsResult](w, "DescribeDeployments", operator.DescribeDeploymentsRequest{StackId: w.StackID}).Deployments[0]
			if d.DeploymentId != id || d.Status != "successful" {
				t.Errorf("the deployment is %+v", d)
			}
			for _, a := range agents {
				setups, deployed := 0, 0
				for _, run := range a.Is(rules.Online).Runs {
					if run.Type == protocol.Setup {
						setups++
					}
					if run.DeploymentID == id {
						deployed++
					}
				}
				peers := a.Last().Peers
				if setups != 2 || deployed != 1 || len(peers) != 3 || peers[2].Status != "online" {
					t.Errorf("%s ran %d Setups and %d of the deployment, and last saw %v", a.Name, setups, deployed, peers)
				}
			}
		})
	}
}

func TestASilentAgentIsLostAndComesBack(t *testing.T) {
	w := plane.NewWorld(t)
	quiet, other := w.Joined("quiet").Work().Assign("web").Work(), w.Joined("other").Work().Assign("web").Work()
	w.Minute()
	quiet.Work()
	for range 7 {
		other.Work()
		w.Minute()
	}
	quiet.Is(rules.ConnectionLost)
	if cause := other.Work().Last().Cause; cause[len(cause)-10:] != "quiet left" {
		t.Errorf("the peer's last Configure was for %q", cause)
	}
	quiet.Next()
	quiet.Work().Is(rules.Online)
}

func TestSetupSeesPeersWhoseWaveIsHeldBack(t *testing.T) {
	w := plane.NewWorld(t)
	db, web := w.Joined("db1").Work(), w.Joined("web1").Work()
	web.Assign("web")
	db.Assign("db").Work().Is(rules.Online)
	var got string
	for _, p := range web.Work().Runs[1].Peers {
		got += fmt.Sprintf("%s %s;", p.Hostname, p.Status)
	}
	if got != "db1 online;web1 assigning;" {
		t.Errorf("the Setup saw %s", got)
	}
}

func TestAFailedRingIsShownOnItsCommand(t *testing.T) {
	w := plane.NewWorld(t)
	w.RingErr = errors.New("nobody home")
	a := w.Joined("a")
	c := plane.Ask[operator.DescribeCommandsResult](w, "DescribeCommands", operator.DescribeCommandsRequest{InstanceId: a.Sig.InstanceID}).Commands[0]
	if c.DeliveryError != "nobody home" {
		t.Errorf("the command shows %q", c.DeliveryError)
	}
	a.Work().Is(rules.Registered)
}
