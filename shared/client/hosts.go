package client

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"muster/shared/operator"
)

// DescribeDoorbells lists a stack's doorbells, from all pages.
func (c *Client) DescribeDoorbells(ctx context.Context, req operator.DescribeDoorbellsRequest) ([]operator.Doorbell, error) {
	return collect(&req.Page, func() ([]operator.Doorbell, string, error) {
		page, err := call(ctx, c, operator.DescribeDoorbells, req)
		return page.Doorbells, page.NextToken, err
	})
}

// DescribeAgentVersions lists the agent's releases, from all pages.
func (c *Client) DescribeAgentVersions(ctx context.Context, req operator.DescribeAgentVersionsRequest) ([]operator.AgentVersion, error) {
	return collect(&req.Page, func() ([]operator.AgentVersion, string, error) {
		page, err := call(ctx, c, operator.DescribeAgentVersions, req)
		return page.AgentVersions, page.NextToken, err
	})
}

// StackAgent finds the release that a stack's new hosts install.
func (c *Client) StackAgent(ctx context.Context, stack operator.Stack) (operator.AgentVersion, error) {
	releases, err := c.DescribeAgentVersions(ctx, operator.DescribeAgentVersionsRequest{})
	if n := slices.IndexFunc(releases, func(r operator.AgentVersion) bool {
		return r.ReleaseId == stack.AgentReleaseId || r.Current && stack.AgentReleaseId == ""
	}); n >= 0 {
		return releases[n], nil
	}
	return operator.AgentVersion{}, cmp.Or(err, errors.New(
		"the server has published no agent; on AWS, wait a minute for its first sweep, and otherwise start `muster serve` with --agents DIR"))
}
