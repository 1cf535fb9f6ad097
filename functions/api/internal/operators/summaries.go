package operators

import (
	"context"

	"muster/functions/api/internal/definition"
	"muster/shared/operator"
)

const summariesPerPage = 2000

func (c call) describeInstanceSummaries(ctx context.Context, r operator.DescribeInstanceSummariesRequest) (result operator.DescribeInstanceSummariesResult, err error) {
	page, err := pageOf(r.Page, summariesPerPage)
	if err != nil {
		return result, err
	}
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return result, err
	}
	watch, err := c.DB.Watch(ctx, s.ID)
	if err != nil {
		return result, err
	}
	rows, next, err := c.DB.Rows(ctx, s.ID, page)
	result = operator.DescribeInstanceSummariesResult{Instances: make([]operator.InstanceSummary, len(rows)), NextToken: next}
	for n, row := range rows {
		result.Instances[n] = operator.InstanceSummary{
			InstanceId: row.Peer.ID, Hostname: row.Peer.Hostname, Status: string(row.TrueStatus()), LayerIds: definition.OrEmpty(row.Peer.LayerIDs),
			PrivateIp: row.Peer.PrivateIP, PublicIp: row.Peer.PublicIP, Behind: row.Behind(watch), Troubled: row.Troubled(),
		}
	}
	return result, err
}
