package lifecycle

import (
	"testing"

	"muster/shared/protocol"
)

func TestAMachineStaysOutOfItsGroupsUntilWhatFailedOnItIsMended(t *testing.T) {
	shop, blog := Order{Type: protocol.Deploy, AppID: "shop"}, Order{Type: protocol.Deploy, AppID: "blog"}
	recipes := Order{Type: protocol.ExecuteRecipes}
	for _, c := range []struct {
		failed, succeeded Order
		mended            bool
	}{
		{shop, shop, true},
		{shop, Order{Type: protocol.Undeploy, AppID: "shop"}, true},
		{shop, Order{Type: protocol.Setup}, true},
		{shop, blog, false},
		{shop, recipes, false},
		{recipes, recipes, true},
		{recipes, Order{Type: protocol.Setup}, true},
		{recipes, Order{Type: protocol.Configure}, false},
		{recipes, shop, false},
	} {
		s := begin(Instance{Status: Online, Launched: &Launched{Memberships: []GroupMember{{ARN: "group", Joined: true}}}}, epoch)
		c.failed.DeploymentID = "d"
		s.drain(c.failed)
		s.end(Command{Order: c.failed, AcknowledgedAt: epoch}, Failed, nil)
		s.end(Command{Order: c.succeeded, AcknowledgedAt: epoch}, Successful, nil)
		if out := s.Instance.Launched.Traffic.out(); out == c.mended {
			t.Errorf("after %+v failed and %+v succeeded, out is %v", c.failed, c.succeeded, out)
		}
	}
}
