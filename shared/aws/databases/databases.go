// Package databases is the ports.Databases on RDS.
package databases

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"muster/shared/aws/fault"
	"muster/shared/ports"
)

// RDS only describes.
type RDS struct{ client *rds.Client }

// New returns the databases of config's account.
func New(config aws.Config) RDS { return RDS{rds.NewFromConfig(config)} }

// Locate implements ports.Databases. A database that is still being made has no address.
func (r RDS) Locate(ctx context.Context, region, arn string) (engine, address string, port int, err error) {
	out, err := r.client.DescribeDBInstances(ctx, &rds.DescribeDBInstancesInput{DBInstanceIdentifier: &arn}, func(o *rds.Options) { o.Region = region })
	switch {
	case fault.Is(err, "DBInstanceNotFound") || err == nil && len(out.DBInstances) == 0:
		return "", "", 0, ports.ErrNotFound
	case err != nil:
		return "", "", 0, fault.Judge(err)
	}
	found := out.DBInstances[0]
	if found.Endpoint != nil {
		address, port = aws.ToString(found.Endpoint.Address), int(aws.ToInt32(found.Endpoint.Port))
	}
	return aws.ToString(found.Engine), address, port, nil
}
