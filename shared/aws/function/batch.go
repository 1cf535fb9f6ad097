package function

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strconv"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"

	"muster/events"
	"muster/shared/aws/outbox"
	"muster/shared/aws/queue"
	"muster/shared/installation"
	"muster/shared/ports"
)

// Releaser is the queue that a function is fed from.
type Releaser interface {
	Release(ctx context.Context, after map[string]time.Duration) error
}

// FromQueue feeds a handler from SQS, and reports only the messages that failed. Those come back
// after a backoff, which begins far below the queue's visibility timeout.
func FromQueue(handler ports.Handler, source Releaser) func(context.Context, lambdaevents.SQSEvent) (lambdaevents.SQSEventResponse, error) {
	return func(ctx context.Context, in lambdaevents.SQSEvent) (out lambdaevents.SQSEventResponse, _ error) {
		retries := map[string]time.Duration{}
		fail := func(m lambdaevents.SQSMessage) {
			out.BatchItemFailures = append(out.BatchItemFailures, lambdaevents.SQSBatchItemFailure{ItemIdentifier: m.MessageId})
			deliveries, _ := strconv.Atoi(m.Attributes["ApproximateReceiveCount"]) // without it, the backoff is the shortest
			retries[m.ReceiptHandle] = min(time.Second<<min(max(deliveries-1, 0), 6), time.Minute)
		}
		var batch []events.Event
		var carriers []lambdaevents.SQSMessage
		for _, m := range in.Records {
			if e, err := queue.Decode(m.Body); err != nil {
				slog.ErrorContext(ctx, "a message cannot be read", "message_id", m.MessageId, "error", err)
				fail(m)
			} else {
				batch, carriers = append(batch, e), append(carriers, m)
			}
		}
		for n, err := range handle(ctx, handler, batch) {
			if err != nil {
				fail(carriers[n])
			}
		}
		Count(installation.MetricFailedMessages, len(out.BatchItemFailures))
		if err := source.Release(ctx, retries); err != nil {
			slog.WarnContext(ctx, "failed messages will wait for the queue's visibility timeout", "error", err)
		}
		return out, nil
	}
}

// FromStream feeds a handler the events of the table's outbox items. Lambda goes back to the first record
// that failed. One that cannot be read would hold up its shard in vain, so it is logged and left to the sweep.
func FromStream(handler ports.Handler) func(context.Context, lambdaevents.DynamoDBEvent) (lambdaevents.DynamoDBEventResponse, error) {
	return func(ctx context.Context, in lambdaevents.DynamoDBEvent) (out lambdaevents.DynamoDBEventResponse, _ error) {
		var batch []events.Event
		var carriers []string
		for _, record := range in.Records {
			value, ok := record.Change.NewImage[outbox.Attribute]
			if !ok || value.DataType() != lambdaevents.DataTypeString {
				continue
			}
			announced, err := outbox.Decode(value.String())
			if err != nil {
				slog.ErrorContext(ctx, "a stream record cannot be read", "sequence_number", record.Change.SequenceNumber, "error", err)
				Count(installation.MetricFailedMessages, 1)
			}
			for _, e := range announced {
				batch, carriers = append(batch, e), append(carriers, record.Change.SequenceNumber)
			}
		}
		for n, err := range handle(ctx, handler, batch) {
			if err != nil {
				Count(installation.MetricFailedMessages, len(batch)-n)
				out.BatchItemFailures = []lambdaevents.DynamoDBBatchItemFailure{{ItemIdentifier: carriers[n]}}
				break
			}
		}
		return out, nil
	}
}

// handle runs the handler, and logs each event's outcome.
func handle(ctx context.Context, handler ports.Handler, batch []events.Event) []error {
	if len(batch) == 0 {
		return nil
	}
	ctx, cancel := WithMargin(ctx)
	defer cancel()
	errs := contain(ctx, handler, batch)
	for n, e := range batch {
		// Every detail names its subjects under the same keys. One that cannot be read has none.
		about, _ := events.Decode[events.Command](e)
		ctx := About(ctx, Subject{about.StackID, about.InstanceID, about.CommandID})
		if errs[n] != nil {
			slog.WarnContext(ctx, "handling an event failed", "type", e.Type, "error", errs[n])
		} else {
			slog.InfoContext(ctx, "handled an event", "type", e.Type, "status", about.Status)
		}
	}
	return errs
}

// contain keeps a panic to the event that causes it, by handling each alone after one.
func contain(ctx context.Context, handler ports.Handler, batch []events.Event) (errs []error) {
	defer func() {
		switch fault := recover(); {
		case fault == nil:
		case len(batch) == 1:
			errs = []error{fmt.Errorf("panic: %v\n%s", fault, debug.Stack())}
		default:
			for n := range batch {
				errs = append(errs, contain(ctx, handler, batch[n:n+1])...)
			}
		}
	}()
	return handler.Handle(ctx, batch)
}
