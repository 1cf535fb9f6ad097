package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"muster/events"
	"muster/shared/ports"
)

// maxReceives gives a message about seven minutes, since a function brings a failed one back within a minute.
const maxReceives = 12

// addMessaging adds the bus, and the queues, rules and dead letters that the functions' triggers call for.
func (i *Installation) addMessaging() {
	i.Bus = awsevents.NewEventBus(i.scope, jsii.String("Bus"), &awsevents.EventBusProps{EventBusName: jsii.String(i.props.fullName())})
	for _, f := range i.functions {
		switch f.trigger {
		case fromStream:
			i.addDeadLetters(f)
			excuse(i.deadLetters[f.name], "SQS3", "This queue is itself the dead letters of the table's stream.")
		case fromQueue:
			i.addDeadLetters(f)
			i.addQueue(f)
		}
	}
}

func (i *Installation) addDeadLetters(f function) {
	i.deadLetters[f.name] = awssqs.NewQueue(i.scope, jsii.String(f.id()+"DeadLetters"), &awssqs.QueueProps{
		Encryption: awssqs.QueueEncryption_SQS_MANAGED, EnforceSSL: jsii.Bool(true),
		RetentionPeriod: awscdk.Duration_Days(jsii.Number(14)),
	})
}

func (i *Installation) addQueue(f function) {
	queue := awssqs.NewQueue(i.scope, jsii.String(f.id()+"Queue"), &awssqs.QueueProps{
		Encryption: awssqs.QueueEncryption_SQS_MANAGED, EnforceSSL: jsii.Bool(true),
		// Lambda's guide asks for six times the function's limit.
		VisibilityTimeout: seconds(6 * f.timeout),
		DeadLetterQueue:   &awssqs.DeadLetterQueue{Queue: i.deadLetters[f.name], MaxReceiveCount: jsii.Number(maxReceives)},
	})
	i.queues[f.name] = queue
	if types := ports.Routes()[f.name]; len(types) > 0 {
		i.addRule(queue, "Rule", f, i.Bus.EventBusName(), pattern{"source": []string{events.Source}, "detail-type": names(types)})
	}
	if f.awsEvents != nil {
		i.addRule(queue, "AWSRule", f, nil, f.awsEvents)
	}
}

// pattern is an EventBridge event pattern.
type pattern = map[string]any

// addRule passes whole events to a function's queue, from a bus or else from the account's default bus.
func (i *Installation) addRule(scope constructs.Construct, id string, f function, bus *string, matching pattern) {
	queue, dead := i.queues[f.name], i.deadLetters[f.name]
	rule := awsevents.NewCfnRule(scope, &id, &awsevents.CfnRuleProps{
		Description:  jsii.Sprintf("Feeds the %s function of the Muster installation %s", f.name, i.props.Name),
		EventBusName: bus, EventPattern: matching, State: jsii.String("ENABLED"),
		Targets: []any{&awsevents.CfnRule_TargetProperty{
			Id: jsii.String("Queue"), Arn: queue.QueueArn(),
			DeadLetterConfig: &awsevents.CfnRule_DeadLetterConfigProperty{Arn: dead.QueueArn()},
		}},
	})
	for _, target := range []awssqs.Queue{queue, dead} {
		target.AddToResourcePolicy(allow("sqs:SendMessage").on(target.QueueArn()).
			when("ArnEquals", "aws:SourceArn", rule.AttrArn()).statement(service("events")))
	}
}

func service(name string) awsiam.ServicePrincipal {
	return awsiam.NewServicePrincipal(jsii.String(name+".amazonaws.com"), nil)
}

func names[T ~string](values []T) []string {
	list := make([]string, len(values))
	for n, value := range values {
		list[n] = string(value)
	}
	return list
}
