package aws_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"muster/shared/aws/databases"
	"muster/shared/ports"
	"muster/test/moto"
)

func TestADatabaseIsLocatedByItsARN(t *testing.T) {
	config := moto.Config(t, server.NewAccount())
	arn := *made(rds.NewFromConfig(config).CreateDBInstance(t.Context(), &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: new("shop"), Engine: new("postgres"), DBInstanceClass: new("db.t4g.micro"), Port: new(int32(5433)), AllocatedStorage: new(int32(20)),
	})).DBInstance.DBInstanceArn
	if engine, address, port, err := databases.New(config).Locate(t.Context(), moto.Region, arn); engine != "postgres" || !strings.HasPrefix(address, "shop.") || port != 5433 {
		t.Errorf("got %s at %s:%d, %v", engine, address, port, err)
	}
	if _, _, _, err := databases.New(config).Locate(t.Context(), moto.Region, arn+"2"); !errors.Is(err, ports.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
