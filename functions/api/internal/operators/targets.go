package operators

import (
	"context"

	"muster/shared/operator"
)

func (c call) describeDeploymentTargets(ctx context.Context, r operator.DescribeDeploymentTargetsRequest) (result operator.DescribeDeploymentTargetsResult, err error) {
	page, err := pageOf(r.Page, maxTargets)
	if err != nil {
		return result, err
	}
	if _, err := c.DB.Deployment(ctx, r.DeploymentId); err != nil {
		return result, missing(err, "deployment", r.DeploymentId)
	}
	targets, next, err := c.DB.Targets(ctx, r.DeploymentId, page)
	result = operator.DescribeDeploymentTargetsResult{Targets: make([]operator.DeploymentTarget, len(targets)), NextToken: next}
	for n, t := range targets {
		result.Targets[n] = operator.DeploymentTarget{InstanceId: t.InstanceID, CommandId: t.CommandID, Status: string(t.Status)}
	}
	return result, err
}
