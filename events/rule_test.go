package events

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/google/go-cmp/cmp"

	"muster/test/moto"
)

const examplePattern = "../examples/alerts/setup-failed.json"

func TestTheManualShowsTheExampleRule(t *testing.T) {
	if !bytes.Contains(read(t, "../docs/events.md"), read(t, examplePattern)) {
		t.Errorf("docs/events.md differs from %s", examplePattern)
	}
}

func TestTheExampleRulePicksFailedSetupsOnly(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := moto.Start()
	must(nil, err)
	t.Cleanup(server.Stop)
	account, ctx := server.NewAccount(), t.Context()
	config := moto.Config(t, account)
	bus, queues, name := eventbridge.NewFromConfig(config), sqs.NewFromConfig(config), aws.String("alerts")

	queue, err := queues.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: name})
	must(nil, err)
	must(bus.CreateEventBus(ctx, &eventbridge.CreateEventBusInput{Name: name}))
	must(bus.PutRule(ctx, &eventbridge.PutRuleInput{Name: name, EventBusName: name, EventPattern: aws.String(string(read(t, examplePattern)))}))
	must(bus.PutTargets(ctx, &eventbridge.PutTargetsInput{Rule: name, EventBusName: name, Targets: []types.Target{
		{Id: name, Arn: aws.String("arn:aws:sqs:" + moto.Region + ":" + account.ID + ":" + *name)},
	}}))

	failed := read(t, fileOf("samples", InstanceStatusChanged))
	samples := [][]byte{bytes.Replace(failed, []byte("setup_failed"), []byte("online"), 1)}
	for kind := range details {
		samples = append(samples, read(t, fileOf("samples", kind)))
	}
	for _, sample := range samples {
		var e Event
		must(nil, json.Unmarshal(sample, &e))
		must(bus.PutEvents(ctx, &eventbridge.PutEventsInput{Entries: []types.PutEventsRequestEntry{
			{EventBusName: name, Source: &e.Source, DetailType: aws.String(string(e.Type)), Detail: aws.String(string(e.Detail))},
		}}))
	}

	// moto has delivered an event by the time that it accepts it.
	got, err := queues.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: queue.QueueUrl, MaxNumberOfMessages: 10})
	if err != nil || len(got.Messages) != 1 {
		t.Fatalf("want one alert, got %+v, %v", got, err)
	}
	alert := parse(t, []byte(*got.Messages[0].Body))
	must(nil, schemaOf(t, InstanceStatusChanged).Validate(alert))
	if diff := cmp.Diff(parse(t, failed).(map[string]any)["detail"], alert.(map[string]any)["detail"]); diff != "" {
		t.Error(diff)
	}
}
