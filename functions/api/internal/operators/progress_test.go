package operators_test

import (
	"testing"

	"muster/shared/operator"
	"muster/test/plane"
)

func TestADeploymentIsListedAsRunningUntilItsLastTargetEnds(t *testing.T) {
	w := plane.NewWorld(t)
	quick, slow := w.Joined("web1").Work().Assign("web").Work(), w.Joined("web2").Work().Assign("web").Work()
	id := plane.Ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{
		StackId: w.StackID, Command: operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": {"shop::web"}}},
	}).DeploymentId
	running := func() int {
		return len(plane.Ask[operator.DescribeDeploymentsResult](w, "DescribeDeployments", operator.DescribeDeploymentsRequest{StackId: w.StackID, Running: true}).Deployments)
	}
	quick.Work()
	statuses := map[string]string{}
	for _, target := range plane.Ask[operator.DescribeDeploymentTargetsResult](w, "DescribeDeploymentTargets", operator.DescribeDeploymentTargetsRequest{DeploymentId: id}).Targets {
		statuses[target.InstanceId] = target.Status
	}
	if running() != 1 || statuses[quick.Sig.InstanceID] != "successful" || statuses[slow.Sig.InstanceID] != "pending" {
		t.Errorf("%d are running, with %v", running(), statuses)
	}
	slow.Work()
	if w.Minute(); running() != 0 {
		t.Error("it is still listed as running")
	}
	w.Refused(w.Call("DescribeDeployments", operator.DescribeDeploymentsRequest{DeploymentIds: []string{id}, Running: true}), "Running goes with StackId")
}
