package function

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"testing"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"

	"muster/events"
	"muster/shared/aws/outbox"
)

// moody fails or panics for an event whose stack says so.
type moody struct{ released map[string]time.Duration }

func (*moody) Handle(_ context.Context, batch []events.Event) []error {
	errs := make([]error, len(batch))
	for n, e := range batch {
		switch about, _ := events.Decode[events.Command](e); about.StackID {
		case "fail":
			errs[n] = errors.New("no")
		case "panic":
			panic("oh")
		}
	}
	return errs
}

func (m *moody) Release(_ context.Context, after map[string]time.Duration) error {
	m.released = after
	return nil
}

func event(stack string) events.Event {
	return events.New(events.CommandIssued, time.Unix(1e9, 0), events.Command{StackID: stack, InstanceID: "i", CommandID: "i.1"})
}

func capture(t *testing.T) *bytes.Buffer {
	var log bytes.Buffer
	logger, writer := slog.Default(), metrics
	t.Cleanup(func() { slog.SetDefault(logger); metrics = writer })
	slog.SetDefault(slog.New(contextHandler{slog.NewJSONHandler(&log, nil)}))
	metrics = &log
	return &log
}

func TestOneBadMessageHoldsUpNoOther(t *testing.T) {
	log := capture(t)
	t.Setenv("MUSTER_INSTALLATION", "prod")
	var in lambdaevents.SQSEvent
	for name, deliveries := range map[string]string{"good": "1", "garbage": "1", "panic": "3", "fail": "11", "fine": "2"} {
		body, _ := json.Marshal(event(name))
		if name == "garbage" {
			body = []byte("{")
		}
		in.Records = append(in.Records, lambdaevents.SQSMessage{MessageId: name, ReceiptHandle: name, Body: string(body), Attributes: map[string]string{"ApproximateReceiveCount": deliveries}})
	}
	handler := &moody{}
	out, err := FromQueue(handler, handler)(t.Context(), in)
	want := map[string]time.Duration{"garbage": time.Second, "panic": 4 * time.Second, "fail": time.Minute}
	if err != nil || len(out.BatchItemFailures) != len(want) || !maps.Equal(handler.released, want) {
		t.Errorf("failed %v, released %v, %v", out, handler.released, err)
	}
	for _, failure := range out.BatchItemFailures {
		if want[failure.ItemIdentifier] == 0 {
			t.Errorf("%s is reported as failed", failure.ItemIdentifier)
		}
	}
	for _, part := range []string{
		`"error":"no","stack_id":"fail","instance_id":"i","command_id":"i.1"}`,
		`{"FailedMessages":3,"Installation":"prod","_aws":{"CloudWatchMetrics":[{"Dimensions":[["Installation"]],"Metrics":[{"Name":"FailedMessages","Unit":"Count"}],"Namespace":"Muster"}],"Timestamp":`,
	} {
		if !strings.Contains(log.String(), part) {
			t.Errorf("the log lacks %s:\n%s", part, log)
		}
	}
}

func TestAStreamResumesAtTheFirstFailureAndSkipsWhatCannotBeRead(t *testing.T) {
	capture(t)
	var in lambdaevents.DynamoDBEvent
	for n, name := range []string{"good", "garbage", "fail", "fail"} {
		value, _ := outbox.Encode([]events.Event{event("good"), event(name)})
		if name == "garbage" {
			value = "{"
		}
		in.Records = append(in.Records, lambdaevents.DynamoDBEventRecord{Change: lambdaevents.DynamoDBStreamRecord{
			SequenceNumber: fmt.Sprint(n), NewImage: map[string]lambdaevents.DynamoDBAttributeValue{outbox.Attribute: lambdaevents.NewStringAttribute(value)},
		}})
	}
	if out, err := FromStream(&moody{})(t.Context(), in); err != nil || len(out.BatchItemFailures) != 1 || out.BatchItemFailures[0].ItemIdentifier != "2" {
		t.Errorf("got %v, %v", out, err)
	}
}
