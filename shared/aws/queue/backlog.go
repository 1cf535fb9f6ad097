package queue

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"muster/events"
	"muster/shared/ports"
)

// Backlog is a queue and its dead letters. The stream's dead letters have the zero Live.
type Backlog struct{ Live, Dead Queue }

// Depth implements ports.Backlog.
func (b Backlog) Depth(ctx context.Context) (waiting, dead int, err error) {
	if b.Live.url != nil {
		if waiting, err = b.Live.count(ctx, types.QueueAttributeNameApproximateNumberOfMessages); err != nil {
			return 0, 0, err
		}
	}
	dead, err = b.Dead.count(ctx, types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible)
	return waiting, dead, err
}

func (q Queue) count(ctx context.Context, names ...types.QueueAttributeName) (total int, err error) {
	out, err := q.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: q.url, AttributeNames: names})
	if err != nil {
		return 0, fmt.Errorf("counting the messages of %s: %w", *q.url, err)
	}
	for _, name := range names {
		n, _ := strconv.Atoi(out.Attributes[string(name)]) // a count that is absent is 0
		total += n
	}
	return total, nil
}

// Sift implements ports.Backlog. SQS cannot list, so letters are hidden while it goes on, and released at the end.
func (b Backlog) Sift(ctx context.Context, decide func(ports.DeadLetter) ports.Fate) (err error) {
	kept := map[string]time.Duration{}
	defer func() { err = errors.Join(err, b.Dead.Release(context.WithoutCancel(ctx), kept)) }()
	seen := map[string]bool{}
	for stop := false; !stop; {
		// A short poll asks only some of SQS's servers, and may miss messages.
		out, err := b.Dead.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
			QueueUrl: b.Dead.url, MaxNumberOfMessages: entriesPerCall, VisibilityTimeout: 60, WaitTimeSeconds: 1,
			MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameSentTimestamp},
		})
		if err != nil || len(out.Messages) == 0 {
			return err
		}
		for _, m := range out.Messages {
			kept[aws.ToString(m.ReceiptHandle)] = 0
		}
		for _, m := range out.Messages {
			letter := b.letter(m)
			if stop || seen[letter.ID] {
				continue
			}
			seen[letter.ID] = true
			switch fate := decide(letter); {
			case fate == ports.Stop:
				stop = true
			case fate == ports.Drop, fate == ports.Resend && letter.Event != nil:
				if err := b.remove(ctx, m, letter, fate); err != nil {
					return err
				}
				delete(kept, aws.ToString(m.ReceiptHandle))
			}
		}
	}
	return nil
}

func (b Backlog) letter(m types.Message) ports.DeadLetter {
	sent, _ := strconv.ParseInt(m.Attributes[string(types.MessageSystemAttributeNameSentTimestamp)], 10, 64)
	letter := ports.DeadLetter{ID: aws.ToString(m.MessageId), SentAt: time.UnixMilli(sent).UTC(), Body: aws.ToString(m.Body)}
	if e, err := Decode(letter.Body); err == nil && b.Live.url != nil {
		letter.Event = &e
	}
	return letter
}

func (b Backlog) remove(ctx context.Context, m types.Message, letter ports.DeadLetter, fate ports.Fate) error {
	if fate == ports.Resend {
		if err := b.Live.Send(ctx, []events.Event{*letter.Event}, 0); err != nil {
			return err
		}
	}
	_, err := b.Dead.client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: b.Dead.url, ReceiptHandle: m.ReceiptHandle})
	return err
}
