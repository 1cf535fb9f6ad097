// Package table is the ports.Store on DynamoDB.
package table

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"muster/shared/installation"
	"muster/shared/ports"
)

// An item's attributes, besides its key. Names count towards its size, so they are short.
const (
	versionAttribute = "v"
	dataAttribute    = "d"
	// writerAttribute tells a write that the SDK resends from a rival's.
	writerAttribute = "w"
)

type item = map[string]types.AttributeValue

// Store keeps each record in one item.
type Store struct {
	client *dynamodb.Client
	name   *string
}

// New returns the store in a table.
func New(config aws.Config, name string) Store { return Store{dynamodb.NewFromConfig(config), &name} }

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func keyOf(key ports.Key) item {
	return item{installation.PartitionKey: text(key.Partition), installation.SortKey: text(key.Sort)}
}

func recordOf(found item) (ports.Record, error) {
	key := keyIn(found)
	if key == (ports.Key{}) {
		return ports.Record{}, fmt.Errorf("the table's key is not the strings %s and %s", installation.PartitionKey, installation.SortKey)
	}
	version, _ := found[versionAttribute].(*types.AttributeValueMemberN)
	data, _ := found[dataAttribute].(*types.AttributeValueMemberS)
	if version == nil || data == nil {
		return ports.Record{}, fmt.Errorf("the item %s/%s is damaged: it lacks its version or its data", key.Partition, key.Sort)
	}
	n, err := strconv.ParseInt(version.Value, 10, 64)
	return ports.Record{Key: key, Version: n, Data: []byte(data.Value)}, err
}

// Get implements ports.Store.
func (s Store) Get(ctx context.Context, key ports.Key) (ports.Record, error) {
	out, err := s.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: s.name, Key: keyOf(key), ConsistentRead: new(true)})
	switch {
	case err != nil:
		return ports.Record{}, fmt.Errorf("reading %s/%s: %w", key.Partition, key.Sort, err)
	case len(out.Item) == 0:
		return ports.Record{}, ports.ErrNotFound
	}
	return recordOf(out.Item)
}

// List implements ports.Store. It follows DynamoDB's pages, which end at 1 MB.
func (s Store) List(ctx context.Context, q ports.Query) ([]ports.Record, error) {
	input := &dynamodb.QueryInput{
		TableName: s.name, ConsistentRead: new(true), ScanIndexForward: new(!q.Descending),
		KeyConditionExpression:    new(installation.PartitionKey + " = :partition"),
		ExpressionAttributeValues: item{":partition": text(q.Partition)},
	}
	if q.Prefix != "" {
		*input.KeyConditionExpression += " AND begins_with(" + installation.SortKey + ", :prefix)"
		input.ExpressionAttributeValues[":prefix"] = text(q.Prefix)
	}
	if q.After != "" {
		input.ExclusiveStartKey = keyOf(ports.Key{Partition: q.Partition, Sort: q.After})
	}
	var records []ports.Record
	for {
		if q.Limit > 0 {
			input.Limit = new(int32(q.Limit - len(records)))
		}
		out, err := s.client.Query(ctx, input)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", q.Partition, err)
		}
		for _, found := range out.Items {
			record, err := recordOf(found)
			if err != nil {
				return nil, err
			}
			records = append(records, record)
		}
		if len(out.LastEvaluatedKey) == 0 || q.Limit > 0 && len(records) >= q.Limit {
			return records, nil
		}
		input.ExclusiveStartKey = out.LastEvaluatedKey
	}
}

// Scan implements ports.Store. It leaves out the outbox, whose items are no records.
func (s Store) Scan(ctx context.Context, after ports.Key, limit int) (page []ports.Record, next ports.Key, err error) {
	input := &dynamodb.ScanInput{TableName: s.name, ConsistentRead: new(true), Limit: new(int32(limit))}
	if after != (ports.Key{}) {
		input.ExclusiveStartKey = keyOf(after)
	}
	out, err := s.client.Scan(ctx, input)
	if err != nil {
		return nil, next, fmt.Errorf("scanning the table: %w", err)
	}
	for _, found := range out.Items {
		if strings.HasPrefix(keyIn(found).Partition, installation.OutboxPrefix) {
			continue
		}
		record, err := recordOf(found)
		if err != nil {
			return nil, next, err
		}
		page = append(page, record)
	}
	return page, keyIn(out.LastEvaluatedKey), nil
}

// keyIn is the zero Key if the item has none.
func keyIn(found item) ports.Key {
	partition, _ := found[installation.PartitionKey].(*types.AttributeValueMemberS)
	sort, _ := found[installation.SortKey].(*types.AttributeValueMemberS)
	if partition == nil || sort == nil {
		return ports.Key{}
	}
	return ports.Key{Partition: partition.Value, Sort: sort.Value}
}
