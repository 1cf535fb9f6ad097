package client

import (
	"context"

	"muster/shared/operator"
)

// StartInstance starts a launched instance.
func (c *Client) StartInstance(ctx context.Context, req operator.StartInstanceRequest) (operator.Accepted, error) {
	return callOrRehearse(ctx, c, operator.StartInstance, req, req.DryRun)
}

// StopInstance stops a launched instance.
func (c *Client) StopInstance(ctx context.Context, req operator.StopInstanceRequest) (operator.Accepted, error) {
	return callOrRehearse(ctx, c, operator.StopInstance, req, req.DryRun)
}

// RebootInstance reboots a launched instance.
func (c *Client) RebootInstance(ctx context.Context, req operator.RebootInstanceRequest) (operator.Accepted, error) {
	return callOrRehearse(ctx, c, operator.RebootInstance, req, req.DryRun)
}

// DeleteInstance terminates a launched instance.
func (c *Client) DeleteInstance(ctx context.Context, req operator.DeleteInstanceRequest) (operator.Accepted, error) {
	return callOrRehearse(ctx, c, operator.DeleteInstance, req, req.DryRun)
}
