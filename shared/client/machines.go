package client

import (
	"context"

	"muster/shared/operator"
)

// StartInstance starts a launched instance.
func (c *Client) StartInstance(ctx context.Context, req operator.StartInstanceRequest) (operator.Accepted, error) {
	return call[operator.Accepted](ctx, c, effect(!req.DryRun), "StartInstance", req)
}

// StopInstance stops a launched instance.
func (c *Client) StopInstance(ctx context.Context, req operator.StopInstanceRequest) (operator.Accepted, error) {
	return call[operator.Accepted](ctx, c, effect(!req.DryRun), "StopInstance", req)
}

// RebootInstance reboots a launched instance.
func (c *Client) RebootInstance(ctx context.Context, req operator.RebootInstanceRequest) (operator.Accepted, error) {
	return call[operator.Accepted](ctx, c, effect(!req.DryRun), "RebootInstance", req)
}

// DeleteInstance terminates a launched instance.
func (c *Client) DeleteInstance(ctx context.Context, req operator.DeleteInstanceRequest) (operator.Accepted, error) {
	return call[operator.Accepted](ctx, c, effect(!req.DryRun), "DeleteInstance", req)
}
