package functions_test

import (
	"testing"

	"muster/shared/operator"
)

func TestADeploymentIsListedAsRunningUntilItsLastTargetEnds(t *testing.T) {
	w := newWorld(t)
	quick, slow := w.joined("web1").work().assign("web").work(), w.joined("web2").work().assign("web").work()
	id := ask[operator.CreateDeploymentResult](w, "CreateDeployment", operator.CreateDeploymentRequest{
		StackId: w.stackID, Command: operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": {"shop::web"}}},
	}).DeploymentId
	running := func() int {
		return len(ask[operator.DescribeDeploymentsResult](w, "DescribeDeployments", operator.DescribeDeploymentsRequest{StackId: w.stackID, Running: true}).Deployments)
	}
	quick.work()
	statuses := map[string]string{}
	for _, target := range ask[operator.DescribeDeploymentTargetsResult](w, "DescribeDeploymentTargets", operator.DescribeDeploymentTargetsRequest{DeploymentId: id}).Targets {
		statuses[target.InstanceId] = target.Status
	}
	if running() != 1 || statuses[quick.sig.InstanceID] != "successful" || statuses[slow.sig.InstanceID] != "pending" {
		t.Errorf("%d are running, with %v", running(), statuses)
	}
	slow.work()
	if w.minute(); running() != 0 {
		t.Error("it is still listed as running")
	}
	w.refused(w.call("DescribeDeployments", operator.DescribeDeploymentsRequest{DeploymentIds: []string{id}, Running: true}), "Running goes with StackId")
}
