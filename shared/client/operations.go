package client

import (
	"context"

	"muster/shared/operator"
)

// collect gathers pages until there are no more, or until it has page.MaxResults items.
func collect[Item any](page *operator.Page, fetch func() ([]Item, string, error)) ([]Item, error) {
	all := []Item{}
	for limit := page.MaxResults; ; {
		items, next, err := fetch()
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if limit > 0 && len(all) >= limit {
			return all[:limit], nil
		}
		if next == "" {
			return all, nil
		}
		page.NextToken = next
	}
}

// DescribeStacks lists stacks, from all pages.
func (c *Client) DescribeStacks(ctx context.Context, req operator.DescribeStacksRequest) ([]operator.Stack, error) {
	return collect(&req.Page, func() ([]operator.Stack, string, error) {
		page, err := call(ctx, c, operator.DescribeStacks, req)
		return page.Stacks, page.NextToken, err
	})
}

// DescribeInstances lists instances, from all pages.
func (c *Client) DescribeInstances(ctx context.Context, req operator.DescribeInstancesRequest) ([]operator.Instance, error) {
	return collect(&req.Page, func() ([]operator.Instance, string, error) {
		page, err := call(ctx, c, operator.DescribeInstances, req)
		return page.Instances, page.NextToken, err
	})
}

// DescribeInstanceHistory lists an instance's status changes, from all pages.
func (c *Client) DescribeInstanceHistory(ctx context.Context, req operator.DescribeInstanceHistoryRequest) ([]operator.StatusChange, error) {
	return collect(&req.Page, func() ([]operator.StatusChange, string, error) {
		page, err := call(ctx, c, operator.DescribeInstanceHistory, req)
		return page.History, page.NextToken, err
	})
}

// DescribeCommands lists commands, from all pages.
func (c *Client) DescribeCommands(ctx context.Context, req operator.DescribeCommandsRequest) ([]operator.Command, error) {
	return collect(&req.Page, func() ([]operator.Command, string, error) {
		page, err := call(ctx, c, operator.DescribeCommands, req)
		return page.Commands, page.NextToken, err
	})
}

// DescribeDeployments lists deployments, from all pages.
func (c *Client) DescribeDeployments(ctx context.Context, req operator.DescribeDeploymentsRequest) ([]operator.Deployment, error) {
	return collect(&req.Page, func() ([]operator.Deployment, string, error) {
		page, err := call(ctx, c, operator.DescribeDeployments, req)
		return page.Deployments, page.NextToken, err
	})
}

// DescribeJoinTokens lists a stack's join tokens, from all pages.
func (c *Client) DescribeJoinTokens(ctx context.Context, req operator.DescribeJoinTokensRequest) ([]operator.JoinToken, error) {
	return collect(&req.Page, func() ([]operator.JoinToken, string, error) {
		page, err := call(ctx, c, operator.DescribeJoinTokens, req)
		return page.JoinTokens, page.NextToken, err
	})
}

// DescribeLayers lists layers.
func (c *Client) DescribeLayers(ctx context.Context, req operator.DescribeLayersRequest) ([]operator.Layer, error) {
	result, err := call(ctx, c, operator.DescribeLayers, req)
	return append([]operator.Layer{}, result.Layers...), err
}

// ApplyStack makes a stack match the request.
func (c *Client) ApplyStack(ctx context.Context, req operator.ApplyStackRequest) (operator.ApplyStackResult, error) {
	return callOrRehearse(ctx, c, operator.ApplyStack, req, req.DryRun)
}

// AssignInstance puts an instance in layers.
func (c *Client) AssignInstance(ctx context.Context, req operator.AssignInstanceRequest) (operator.Accepted, error) {
	return callOrRehearse(ctx, c, operator.AssignInstance, req, req.DryRun)
}

// UnassignInstance takes an instance out of its layers.
func (c *Client) UnassignInstance(ctx context.Context, req operator.UnassignInstanceRequest) (operator.Accepted, error) {
	return callOrRehearse(ctx, c, operator.UnassignInstance, req, req.DryRun)
}

// DeregisterInstance takes an instance out of its stack.
func (c *Client) DeregisterInstance(ctx context.Context, req operator.DeregisterInstanceRequest) (operator.Accepted, error) {
	return call(ctx, c, operator.DeregisterInstance, req)
}

// CreateDeployment sends a command to instances.
func (c *Client) CreateDeployment(ctx context.Context, req operator.CreateDeploymentRequest) (operator.CreateDeploymentResult, error) {
	return call(ctx, c, operator.CreateDeployment, req)
}

// CreateJoinToken makes a join token.
func (c *Client) CreateJoinToken(ctx context.Context, req operator.CreateJoinTokenRequest) (operator.CreateJoinTokenResult, error) {
	return call(ctx, c, operator.CreateJoinToken, req)
}

// DeleteJoinToken revokes a join token.
func (c *Client) DeleteJoinToken(ctx context.Context, req operator.DeleteJoinTokenRequest) error {
	_, err := call(ctx, c, operator.DeleteJoinToken, req)
	return err
}
