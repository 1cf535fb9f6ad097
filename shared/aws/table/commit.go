package table

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"muster/events"
	"muster/shared/installation"
	"muster/shared/ports"
)

// Commit implements ports.Store.
func (s Store) Commit(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	if err := ports.CheckCommit(writes); err != nil {
		return err
	}
	var err error
	switch {
	case len(writes)+len(announce) == 0:
	case len(writes) == 1 && len(announce) == 0 && writes[0].Action == ports.Put:
		err = s.putAlone(ctx, writes[0])
	default:
		err = s.transact(ctx, writes, announce)
	}
	if lostRace(err) {
		return ports.ErrConflict
	} else if err != nil {
		return fmt.Errorf("committing %d records: %w", len(writes), err)
	}
	return nil
}

// putAlone costs half as much as a transaction, and every heartbeat is such a write.
func (s Store) putAlone(ctx context.Context, w ports.Write) error {
	input := &dynamodb.PutItemInput{TableName: s.name, Item: itemOf(w)}
	if expression, values := condition(w); expression != nil {
		// PutItem has no idempotency token, so a resend after a lost reply must recognise its own work.
		writer := text(rand.Text())
		input.Item[writerAttribute] = writer
		input.ConditionExpression = new(*expression + " OR " + writerAttribute + " = :writer")
		input.ExpressionAttributeValues = item{":writer": writer}
		for name, value := range values {
			input.ExpressionAttributeValues[name] = value
		}
	}
	_, err := s.client.PutItem(ctx, input)
	return err
}

// transact relies on the SDK to add the token that makes its resends harmless.
func (s Store) transact(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	steps := make([]types.TransactWriteItem, len(writes), len(writes)+1)
	for n, w := range writes {
		switch expression, values := condition(w); w.Action {
		case ports.Put:
			steps[n].Put = &types.Put{TableName: s.name, Item: itemOf(w), ConditionExpression: expression, ExpressionAttributeValues: values}
		case ports.Delete:
			steps[n].Delete = &types.Delete{TableName: s.name, Key: keyOf(w.Key), ConditionExpression: expression, ExpressionAttributeValues: values}
		case ports.Check:
			steps[n].ConditionCheck = &types.ConditionCheck{TableName: s.name, Key: keyOf(w.Key), ConditionExpression: expression, ExpressionAttributeValues: values}
		}
	}
	if len(announce) > 0 {
		outbox, err := outboxItem(announce)
		if err != nil {
			return err
		}
		steps = append(steps, types.TransactWriteItem{Put: &types.Put{TableName: s.name, Item: outbox}})
	}
	_, err := s.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: steps})
	return err
}

func itemOf(w ports.Write) item {
	result := keyOf(w.Key)
	result[versionAttribute], result[dataAttribute] = number(w.NextVersion()), text(string(w.Data))
	return result
}

func condition(w ports.Write) (expression *string, values item) {
	switch w.Expect {
	case ports.AnyVersion:
		return nil, nil
	case 0:
		return new("attribute_not_exists(" + installation.PartitionKey + ")"), nil
	}
	return new(versionAttribute + " = :version"), item{":version": number(w.Expect)}
}

// lostRace reports whether nothing was written, for a reason that a fresh attempt may not meet.
func lostRace(err error) bool {
	if cancelled, ok := errors.AsType[*types.TransactionCanceledException](err); ok {
		for _, reason := range cancelled.CancellationReasons {
			switch aws.ToString(reason.Code) {
			case "ConditionalCheckFailed", "TransactionConflict", "ThrottlingError":
				return true
			}
		}
	}
	_, unmet := errors.AsType[*types.ConditionalCheckFailedException](err)
	_, overlapped := errors.AsType[*types.TransactionConflictException](err)
	return unmet || overlapped
}
