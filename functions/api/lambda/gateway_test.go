package main

import (
	_ "embed"
	"encoding/json"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"muster/shared/installation"
)

//go:embed event.json
var sample []byte

func TestOnlyTheOperatorRouteNamesACaller(t *testing.T) {
	var in events.APIGatewayV2HTTPRequest
	if err := json.Unmarshal(sample, &in); err != nil {
		t.Fatal(err)
	}
	request, err := requestOf(in)
	if err != nil || request.Caller != "arn:aws:sts::111122223333:assumed-role/ops/release" || request.Path != "/v1/DescribeInstances" || subjectOf(request).StackID != "shop" {
		t.Errorf("got %+v, %v", request, err)
	}
	in.Headers["amz-sdk-invocation-id"] = "first"
	if request, _ := requestOf(in); request.Invocation != "first" {
		t.Errorf("the invocation is %q", request.Invocation)
	}
	in.RouteKey = installation.AgentRoute
	if request, _ := requestOf(in); request.Caller != "" {
		t.Errorf("an open route gave the caller %s", request.Caller)
	}
}
