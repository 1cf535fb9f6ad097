// Command lambda is the relay function on AWS.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"muster/functions/relay"
	"muster/shared/aws/bus"
	"muster/shared/aws/function"
	"muster/shared/installation"
)

func main() {
	config := function.Init()
	lambda.Start(function.FromStream(relay.Handler{Bus: bus.New(config, function.Env(installation.EnvBus)), Count: function.Count}))
}
