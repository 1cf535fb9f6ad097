package client

import (
	"context"

	"muster/shared/operator"
)

// DescribeInstanceSummaries lists a stack's instances in short, from all pages.
func (c *Client) DescribeInstanceSummaries(ctx context.Context, req operator.DescribeInstanceSummariesRequest) ([]operator.InstanceSummary, error) {
	return collect(&req.Page, func() ([]operator.InstanceSummary, string, error) {
		page, err := call(ctx, c, operator.DescribeInstanceSummaries, req)
		return page.Instances, page.NextToken, err
	})
}

// DescribeActivity lists who did what in a stack, from all pages.
func (c *Client) DescribeActivity(ctx context.Context, req operator.DescribeActivityRequest) ([]operator.Activity, error) {
	return collect(&req.Page, func() ([]operator.Activity, string, error) {
		page, err := call(ctx, c, operator.DescribeActivity, req)
		return page.Activity, page.NextToken, err
	})
}

// DescribeDeploymentTargets lists how far each instance has come in a deployment, from all pages.
func (c *Client) DescribeDeploymentTargets(ctx context.Context, req operator.DescribeDeploymentTargetsRequest) ([]operator.DeploymentTarget, error) {
	return collect(&req.Page, func() ([]operator.DeploymentTarget, string, error) {
		page, err := call(ctx, c, operator.DescribeDeploymentTargets, req)
		return page.Targets, page.NextToken, err
	})
}
