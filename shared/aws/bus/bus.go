// Package bus is the ports.Bus on EventBridge.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"muster/events"
)

const (
	entriesPerCall = 10
	// tries is how often an entry is sent that fails inside a call that succeeds. The SDK does not retry those.
	tries = 3
)

// Bus publishes to one event bus.
type Bus struct {
	client *eventbridge.Client
	name   *string
}

// New returns the bus of that name or ARN.
func New(config aws.Config, name string) Bus { return Bus{eventbridge.NewFromConfig(config), &name} }

// Publish implements ports.Bus. One failure does not stop the rest.
func (b Bus) Publish(ctx context.Context, batch []events.Event) error {
	var errs []error
	for chunk := range slices.Chunk(batch, entriesPerCall) {
		entries := make([]types.PutEventsRequestEntry, len(chunk))
		for n, e := range chunk {
			entries[n] = types.PutEventsRequestEntry{
				EventBusName: b.name, Source: &e.Source, DetailType: new(string(e.Type)), Time: &e.Time, Detail: new(string(e.Detail)),
			}
		}
		errs = append(errs, b.put(ctx, entries))
	}
	return errors.Join(errs...)
}

func (b Bus) put(ctx context.Context, entries []types.PutEventsRequestEntry) error {
	var last types.PutEventsResultEntry
	for range tries {
		out, err := b.client.PutEvents(ctx, &eventbridge.PutEventsInput{Entries: entries})
		if err != nil {
			return fmt.Errorf("publishing %d events: %w", len(entries), err)
		}
		var failed []types.PutEventsRequestEntry
		for n, result := range out.Entries { // in the order of the request
			switch aws.ToString(result.ErrorCode) {
			case "":
			case "MalformedDetail", "InvalidArgument":
				// The fault is the event's own. No retry would mend it, and each would hold up the stream behind it.
				slog.ErrorContext(ctx, "the bus refuses an event for good", "type", *entries[n].DetailType, "detail", *entries[n].Detail, "error", aws.ToString(result.ErrorMessage))
			default:
				failed, last = append(failed, entries[n]), result
			}
		}
		if entries = failed; len(entries) == 0 {
			return nil
		}
	}
	return fmt.Errorf("the bus refused %d events: %s: %s", len(entries), aws.ToString(last.ErrorCode), aws.ToString(last.ErrorMessage))
}
