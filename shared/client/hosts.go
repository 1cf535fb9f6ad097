package client

import (
	"context"

	"muster/shared/operator"
)

// DescribeDoorbells lists a stack's doorbells, from all pages.
func (c *Client) DescribeDoorbells(ctx context.Context, req operator.DescribeDoorbellsRequest) ([]operator.Doorbell, error) {
	return collect(&req.Page, func() ([]operator.Doorbell, string, error) {
		page, err := call[operator.DescribeDoorbellsResult](ctx, c, reads, "DescribeDoorbells", req)
		return page.Doorbells, page.NextToken, err
	})
}

// DescribeAgentVersions lists the agent's releases, from all pages.
func (c *Client) DescribeAgentVersions(ctx context.Context, req operator.DescribeAgentVersionsRequest) ([]operator.AgentVersion, error) {
	return collect(&req.Page, func() ([]operator.AgentVersion, string, error) {
		page, err := call[operator.DescribeAgentVersionsResult](ctx, c, reads, "DescribeAgentVersions", req)
		return page.AgentVersions, page.NextToken, err
	})
}
