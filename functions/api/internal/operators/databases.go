package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"muster/functions/api/internal/refuse"
	"muster/shared/operator"
	"muster/shared/pattern"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

const maxDatabases = 20

var (
	databaseARN     = pattern.New(`^arn:[a-z-]{1,20}:rds:([a-z0-9-]{1,40}):\d{12}:db:([A-Za-z][A-Za-z0-9-]{0,62})$`)
	databaseAddress = pattern.New(`^[A-Za-z0-9.:-]{0,253}$`)
)

func (c call) registerRdsDbInstance(ctx context.Context, r operator.RegisterRdsDbInstanceRequest) (none operator.Empty, err error) {
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return none, err
	}
	m := databaseARN.FindStringSubmatch(r.RdsDbInstanceArn)
	if m == nil || r.DbUser == "" || r.DbPassword == "" || r.DbPassword == operator.Filtered {
		return none, refuse.Invalid("give DbUser, DbPassword, and an RdsDbInstanceArn such as arn:aws:rds:us-east-1:123456789012:db:shop")
	}
	d, err := c.DB.Database(ctx, r.RdsDbInstanceArn)
	switch {
	case err == nil && d.StackID != s.ID:
		return none, refuse.Invalid("the database %s is registered with another stack; deregister it there first", d.Identifier)
	case errors.Is(err, ports.ErrNotFound):
		d = records.Database{StackID: s.ID, Database: protocol.Database{ARN: r.RdsDbInstanceArn, Region: m[1], Identifier: m[2]}}
		if others, err := c.DB.Databases(ctx, s.ID); err != nil || len(others) >= maxDatabases {
			return none, cmp.Or(err, refuse.Invalid("the stack %s has the limit of %d databases; deregister one first", s.Name, maxDatabases))
		}
	case err != nil:
		return none, err
	}
	c.did(s.ID, "registered the database %s", d.Identifier)
	var tx records.Tx
	tx.RequireStack(s)
	return none, c.saveDatabase(ctx, &tx, d, r.UpdateRdsDbInstanceRequest, r.Address == "")
}

func (c call) updateRdsDbInstance(ctx context.Context, r operator.UpdateRdsDbInstanceRequest) (none operator.Empty, err error) {
	d, err := c.DB.Database(ctx, r.RdsDbInstanceArn)
	if err != nil {
		return none, missing(err, "RDS DB instance", r.RdsDbInstanceArn)
	}
	c.did(d.StackID, "updated the database %s", d.Identifier)
	// The stored address may have been given by hand, such as a proxy's, so a change of another field leaves it alone.
	namesNothing := r == operator.UpdateRdsDbInstanceRequest{RdsDbInstanceArn: r.RdsDbInstanceArn}
	return none, c.saveDatabase(ctx, &records.Tx{}, d, r, namesNothing || r.Address+d.Address == "")
}

func (c call) saveDatabase(ctx context.Context, tx *records.Tx, d records.Database, r operator.UpdateRdsDbInstanceRequest, lookUp bool) (err error) {
	if len(r.DbUser)+len(r.DbPassword)+len(r.Engine) > 4096 || !databaseAddress.MatchString(r.Address) || r.Port < 0 || r.Port > 65535 {
		return refuse.Invalid("give a host's name or address as Address, a Port up to 65535, and at most 4 KiB in the other fields")
	}
	if lookUp && c.Databases != nil {
		d.Engine, d.Address, d.Port, err = c.Databases.Locate(ctx, d.Region, d.ARN)
		if errors.Is(err, ports.ErrNotFound) || ports.IsRefusal(err) {
			return refuse.Invalid("RDS does not show the database %s (%v); check its ARN, or give Address, Port and Engine", d.Identifier, err)
		} else if err != nil {
			return fmt.Errorf("looking up the database %s: %w", d.ARN, err)
		}
	}
	d.User, d.Engine, d.Address, d.Port = cmp.Or(r.DbUser, d.User), cmp.Or(r.Engine, d.Engine), cmp.Or(r.Address, d.Address), cmp.Or(r.Port, d.Port)
	if r.DbPassword != "" && r.DbPassword != operator.Filtered {
		if d.SealedPassword, err = c.Secrets.Seal(ctx, d.StackID, []byte(r.DbPassword)); err != nil {
			return err
		}
	}
	tx.PutDatabase(d)
	return c.commit(ctx, tx)
}

func (c call) deregisterRdsDbInstance(ctx context.Context, r operator.DeregisterRdsDbInstanceRequest) (none operator.Empty, err error) {
	d, err := c.DB.Database(ctx, r.RdsDbInstanceArn)
	if err != nil {
		return none, missing(err, "RDS DB instance", r.RdsDbInstanceArn)
	}
	c.did(d.StackID, "deregistered the database %s", d.Identifier)
	var tx records.Tx
	tx.DeleteDatabase(d)
	return none, c.commit(ctx, &tx)
}

func (c call) describeRdsDbInstances(ctx context.Context, r operator.DescribeRdsDbInstancesRequest) (operator.DescribeRdsDbInstancesResult, error) {
	result := operator.DescribeRdsDbInstancesResult{RdsDbInstances: []operator.RdsDbInstance{}}
	if _, err := c.stack(ctx, r.StackId); err != nil {
		return result, err
	}
	all, err := c.DB.Databases(ctx, r.StackId)
	for _, d := range all {
		if len(r.RdsDbInstanceArns) == 0 || slices.Contains(r.RdsDbInstanceArns, d.ARN) {
			result.RdsDbInstances = append(result.RdsDbInstances, operator.RdsDbInstance{
				RdsDbInstanceArn: d.ARN, DbInstanceIdentifier: d.Identifier, DbUser: d.User, DbPassword: operator.Filtered,
				Region: d.Region, Address: d.Address, Port: d.Port, Engine: d.Engine, StackId: d.StackID, MissingOnRds: d.Address == "",
			})
		}
	}
	return result, err
}
