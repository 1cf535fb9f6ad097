// Command lambda is the lifecycle function on AWS.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"muster/functions/lifecycle"
	"muster/shared/aws/bucket"
	"muster/shared/aws/function"
	"muster/shared/aws/queue"
	"muster/shared/aws/table"
	"muster/shared/installation"
	rules "muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

func main() {
	config := function.Init()
	own := queue.New(config, function.Env(installation.EnvQueue(ports.LifecycleQueue)))
	lambda.Start(function.FromQueue(lifecycle.Handler{
		DB: records.DB{
			Store: table.New(config, function.Env(installation.EnvTable)),
			Blobs: bucket.New(config, function.Env(installation.EnvBucket)),
		},
		Queue: own, Plane: rules.Plane{SweepInterval: installation.SweepInterval}, Now: function.Now,
	}, own))
}
