// Package queue is the ports.Queue and ports.Backlog on SQS.
package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"muster/events"
	"muster/shared/ports"
)

const entriesPerCall = 10

// Queue is one standard queue.
type Queue struct {
	client *sqs.Client
	url    *string
}

// New returns the queue at a URL.
func New(config aws.Config, url string) Queue { return Queue{sqs.NewFromConfig(config), &url} }

func wholeSeconds(d time.Duration) int32 { return int32((d + time.Second - 1) / time.Second) }

// Send implements ports.Queue. A message has the form in which the bus's rules deliver events. One failure does not stop the rest.
func (q Queue) Send(ctx context.Context, hints []events.Event, delay time.Duration) error {
	var errs []error
	for chunk := range slices.Chunk(hints, entriesPerCall) {
		entries := make([]types.SendMessageBatchRequestEntry, len(chunk))
		for n, hint := range chunk {
			body, err := json.Marshal(hint)
			if err != nil {
				return err
			}
			entries[n] = types.SendMessageBatchRequestEntry{
				Id: new(strconv.Itoa(n)), MessageBody: new(string(body)), DelaySeconds: wholeSeconds(min(delay, ports.MaxDelay)),
			}
		}
		out, err := q.client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: q.url, Entries: entries})
		if err == nil && len(out.Failed) > 0 {
			err = fmt.Errorf("the queue refused %d messages: %s: %s", len(out.Failed), aws.ToString(out.Failed[0].Code), aws.ToString(out.Failed[0].Message))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Release has messages that were received appear again, each after its own delay. The keys are receipt handles.
func (q Queue) Release(ctx context.Context, after map[string]time.Duration) error {
	var entries []types.ChangeMessageVisibilityBatchRequestEntry
	for receipt, delay := range after {
		entries = append(entries, types.ChangeMessageVisibilityBatchRequestEntry{
			Id: new(strconv.Itoa(len(entries))), ReceiptHandle: &receipt, VisibilityTimeout: wholeSeconds(delay),
		})
	}
	var errs []error
	for chunk := range slices.Chunk(entries, entriesPerCall) {
		// A message that is left out only appears later.
		_, err := q.client.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: q.url, Entries: chunk})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Decode reads a message's body.
func Decode(body string) (events.Event, error) {
	var e events.Event
	if err := json.Unmarshal([]byte(body), &e); err != nil || e.Type == "" {
		return events.Event{}, fmt.Errorf("the message is not an event: %.100q", body)
	}
	return e, nil
}
