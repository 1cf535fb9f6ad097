// Command lambda is the sweep function on AWS.
package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/aws/aws-lambda-go/lambda"

	"muster/functions/sweep"
	"muster/shared/aws/bucket"
	"muster/shared/aws/function"
	"muster/shared/aws/queue"
	"muster/shared/aws/table"
	"muster/shared/installation"
	"muster/shared/ports"
	"muster/shared/records"
)

func main() {
	config := function.Init()
	handler := sweep.Handler{
		DB: records.DB{
			Store: table.New(config, function.Env(installation.EnvTable)),
			Blobs: bucket.New(config, function.Env(installation.EnvBucket)),
		},
		Queue: queue.New(config, function.Env(installation.EnvQueue(ports.LifecycleQueue))), Now: function.Now,
		Compute: queue.New(config, function.Env(installation.EnvQueue(ports.ComputeQueue))),
	}
	agents := sync.OnceValues(bundledAgents)
	lambda.Start(func(ctx context.Context) error {
		err := handler.Run(ctx)
		if err == nil {
			function.Count(installation.MetricSweeps, 1)
		}
		bundled, unpublished := agents()
		if unpublished == nil {
			unpublished = bundled.Publish(ctx, handler.DB, function.Now())
		}
		return errors.Join(err, unpublished, handler.Tidy(ctx))
	})
}

func bundledAgents() (sweep.Agents, error) {
	self, err := os.Executable()
	if err != nil {
		return sweep.Agents{}, err
	}
	return sweep.AgentsIn(filepath.Join(filepath.Dir(self), installation.AgentsFolder))
}
