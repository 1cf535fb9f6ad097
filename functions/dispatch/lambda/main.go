// Command lambda is the dispatch function on AWS.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"muster/functions/dispatch"
	"muster/shared/aws/function"
	"muster/shared/aws/queue"
	"muster/shared/aws/runcommand"
	"muster/shared/aws/table"
	"muster/shared/installation"
	"muster/shared/ports"
	"muster/shared/records"
)

func main() {
	config := function.Init()
	lambda.Start(function.FromQueue(dispatch.Handler{
		DB:       records.DB{Store: table.New(config, function.Env(installation.EnvTable))},
		Doorbell: runcommand.NewDoorbell(config, function.Env(installation.EnvDocument)),
		Fleet:    runcommand.NewFleet(config, runcommand.Owner{}),
	}, queue.New(config, function.Env(installation.EnvQueue(ports.DispatchQueue)))))
}
