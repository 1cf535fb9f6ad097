package client

import (
	"context"

	"muster/shared/operator"
)

// DescribeApps lists apps.
func (c *Client) DescribeApps(ctx context.Context, req operator.DescribeAppsRequest) ([]operator.App, error) {
	result, err := call(ctx, c, operator.DescribeApps, req)
	return result.Apps, err
}

// CancelDeployment halts an app's deployment.
func (c *Client) CancelDeployment(ctx context.Context, req operator.CancelDeploymentRequest) error {
	_, err := call(ctx, c, operator.CancelDeployment, req)
	return err
}
