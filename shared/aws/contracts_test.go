// Package aws_test runs each port's contract on its AWS adapter, against moto.
package aws_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	ddb "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodbstreams"
	streams "github.com/aws/aws-sdk-go-v2/service/dynamodbstreams/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eb "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"muster/events"
	"muster/shared/aws/bucket"
	"muster/shared/aws/bus"
	"muster/shared/aws/keys"
	"muster/shared/aws/outbox"
	"muster/shared/aws/queue"
	"muster/shared/aws/table"
	"muster/shared/installation"
	"muster/shared/ports"
	"muster/shared/ports/contract"
	"muster/test/moto"
)

var server *moto.Server

func TestMain(m *testing.M) {
	var err error
	if server, err = moto.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer server.Stop()
	m.Run()
}

// made is for the calls that set a test up.
func made[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func newTable(t *testing.T, config aws.Config) (streamARN *string) {
	return made(dynamodb.NewFromConfig(config).CreateTable(t.Context(), &dynamodb.CreateTableInput{
		TableName: new("table"), BillingMode: ddb.BillingModePayPerRequest,
		KeySchema: []ddb.KeySchemaElement{
			{AttributeName: new(installation.PartitionKey), KeyType: ddb.KeyTypeHash}, {AttributeName: new(installation.SortKey), KeyType: ddb.KeyTypeRange},
		},
		AttributeDefinitions: []ddb.AttributeDefinition{
			{AttributeName: new(installation.PartitionKey), AttributeType: "S"}, {AttributeName: new(installation.SortKey), AttributeType: "S"},
		},
		StreamSpecification: &ddb.StreamSpecification{StreamEnabled: new(true), StreamViewType: ddb.StreamViewTypeNewImage},
	})).TableDescription.LatestStreamArn
}

func TestStore(t *testing.T) {
	contract.Store(t, func(t *testing.T) (ports.Store, func() []events.Event) {
		config := moto.Config(t, server.NewAccount())
		arn, client := newTable(t, config), dynamodbstreams.NewFromConfig(config)
		return table.New(config, "table"), func() (all []events.Event) {
			shard := made(client.DescribeStream(t.Context(), &dynamodbstreams.DescribeStreamInput{StreamArn: arn})).StreamDescription.Shards[0]
			start := made(client.GetShardIterator(t.Context(), &dynamodbstreams.GetShardIteratorInput{StreamArn: arn, ShardId: shard.ShardId, ShardIteratorType: "TRIM_HORIZON"}))
			for _, r := range made(client.GetRecords(t.Context(), &dynamodbstreams.GetRecordsInput{ShardIterator: start.ShardIterator})).Records {
				if value, ok := r.Dynamodb.NewImage[outbox.Attribute].(*streams.AttributeValueMemberS); ok {
					all = append(all, made(outbox.Decode(value.Value))...)
				}
			}
			return all
		}
	})
}

func TestBlobs(t *testing.T) {
	config := moto.Config(t, server.NewAccount())
	made(s3.NewFromConfig(config).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("blobs")}))
	contract.Blobs(t, bucket.New(config, "blobs"), "")
}

type testQueue struct {
	queue.Queue
	arn     string
	receive contract.Receiver
	sendRaw func(body string)
}

func newQueue(t *testing.T, config aws.Config, name string) testQueue {
	client := sqs.NewFromConfig(config)
	url := made(client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name})).QueueUrl
	attributes := made(client.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: url, AttributeNames: []sqstypes.QueueAttributeName{"QueueArn"}}))
	return testQueue{
		Queue: queue.New(config, *url), arn: attributes.Attributes["QueueArn"],
		receive: func() (batch []events.Event) {
			for _, m := range made(client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: url, MaxNumberOfMessages: 10, WaitTimeSeconds: 20, VisibilityTimeout: 600})).Messages {
				batch = append(batch, made(queue.Decode(*m.Body)))
			}
			if len(batch) == 0 {
				t.Fatalf("nothing came to %s", name)
			}
			return batch
		},
		sendRaw: func(body string) {
			made(client.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: url, MessageBody: &body}))
		},
	}
}

func TestQueue(t *testing.T) {
	q := newQueue(t, moto.Config(t, server.NewAccount()), "queue")
	contract.Queue(t, q, q.receive)
}

func TestBacklog(t *testing.T) {
	config := moto.Config(t, server.NewAccount())
	live, dead := newQueue(t, config, "live"), newQueue(t, config, "dead")
	contract.Backlog(t, queue.Backlog{Live: live.Queue, Dead: dead.Queue}, func(e events.Event) { dead.sendRaw(string(made(json.Marshal(e)))) }, live.receive)
}

func TestBus(t *testing.T) {
	config := moto.Config(t, server.NewAccount())
	client, name := eventbridge.NewFromConfig(config), new("bus")
	made(client.CreateEventBus(t.Context(), &eventbridge.CreateEventBusInput{Name: name}))
	receivers := map[string]contract.Receiver{}
	for route, types := range ports.Routes() {
		q := newQueue(t, config, route)
		receivers[route] = q.receive
		pattern := made(json.Marshal(map[string]any{"source": []string{events.Source}, "detail-type": types}))
		made(client.PutRule(t.Context(), &eventbridge.PutRuleInput{EventBusName: name, Name: &route, EventPattern: new(string(pattern))}))
		made(client.PutTargets(t.Context(), &eventbridge.PutTargetsInput{EventBusName: name, Rule: &route, Targets: []eb.Target{{Id: &route, Arn: &q.arn}}}))
	}
	contract.Bus(t, bus.New(config, *name), receivers)
}

func TestSecrets(t *testing.T) {
	// moto ignores the key that Decrypt names, so the stranger is in another account.
	withKey := func(account http.Handler) keys.Secrets {
		config := moto.Config(t, account)
		return keys.New(config, *made(kms.NewFromConfig(config).CreateKey(t.Context(), &kms.CreateKeyInput{})).KeyMetadata.Arn)
	}
	contract.Secrets(t, withKey(server.NewAccount()), withKey(server.NewAccount()))
}
