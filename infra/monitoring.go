package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	cloudwatch "github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/interfaces/interfacesawscloudwatch"
	"github.com/aws/jsii-runtime-go"

	"muster/shared/installation"
)

const period = 5 * time.Minute

// alarm goes off when its metric is at or above the threshold for some periods in a row.
type alarm struct {
	id, advice         string
	metric             cloudwatch.Metric
	threshold, periods int
	// onSilence turns that round: it goes off below the threshold, and without data.
	onSilence bool
}

func (i *Installation) alarms() []alarm {
	alarms := []alarm{
		{id: "SweepStopped", metric: i.count(installation.MetricSweeps), threshold: 1, periods: 2, onSilence: true,
			advice: "No sweep has completed, so no deadline is enforced. Read the sweep function's log."},
		{id: "ApiFaults", metric: i.count(installation.MetricAPIFaults), threshold: 5, periods: 1,
			advice: "The API is answering with status 500. Read the api function's log."},
		{id: "GatewayFaults", metric: i.gateway("5xx"), threshold: 5, periods: 2,
			advice: "Requests are failing at the gateway. Read its access log, and check Lambda's concurrency quota."},
		{id: "FailedMessages", metric: i.count(installation.MetricFailedMessages), threshold: 10, periods: 3,
			advice: "Messages keep failing. Run muster doctor, and read the lifecycle and dispatch functions' logs."},
		{id: "StackSilent", metric: i.count(installation.MetricStackAlarms), threshold: 1, periods: 1,
			advice: "Most of a stack's hosts fell silent at once. Check their network and the endpoint."},
	}
	for _, f := range i.functions {
		alarms = append(alarms, alarm{id: f.id() + "Errors", metric: i.lambda(f, "Errors", "Sum"), threshold: 1, periods: 2,
			advice: "The " + f.name + " function is crashing or timing out. Read its log."})
		if dead := i.dead(f); dead != nil {
			alarms = append(alarms, alarm{id: f.id() + "HasDeadLetters", metric: dead, threshold: 1, periods: 1,
				advice: "Messages for the " + f.name + " function were given up. Run muster dead-letters list."})
		}
		if age, perSecond := i.age(f); age != nil {
			alarms = append(alarms, alarm{id: f.id() + "Behind", metric: age, threshold: 600 * perSecond, periods: 2,
				advice: "The " + f.name + " function is ten minutes behind. Read its log, and check Lambda's concurrency quota."})
		}
	}
	return alarms
}

func (i *Installation) addMonitoring() {
	i.Alarms = awssns.NewTopic(i.scope, jsii.String("Alarms"), &awssns.TopicProps{EnforceSSL: jsii.Bool(true)})
	// Requiring TLS replaces the topic's default policy, which is what would let alarms publish.
	i.Alarms.AddToResourcePolicy(allow("sns:Publish").on(i.Alarms.TopicArn()).
		when("StringEquals", "aws:SourceAccount", awscdk.Aws_ACCOUNT_ID()).statement(service("cloudwatch")))
	if i.props.AlarmEmail != "" {
		awssns.NewSubscription(i.scope, jsii.String("AlarmEmail"), &awssns.SubscriptionProps{
			Topic: i.Alarms, Protocol: awssns.SubscriptionProtocol_EMAIL, Endpoint: &i.props.AlarmEmail,
		})
	}
	var made []interfacesawscloudwatch.IAlarmRef
	for _, a := range i.alarms() {
		props := &cloudwatch.AlarmProps{
			AlarmDescription: &a.advice, Metric: a.metric,
			Threshold: jsii.Number(a.threshold), EvaluationPeriods: jsii.Number(a.periods),
			TreatMissingData: cloudwatch.TreatMissingData_NOT_BREACHING,
		}
		if a.onSilence {
			props.ComparisonOperator = cloudwatch.ComparisonOperator_LESS_THAN_THRESHOLD
			props.TreatMissingData = cloudwatch.TreatMissingData_BREACHING
		}
		alarm := cloudwatch.NewAlarm(i.scope, &a.id, props)
		alarm.Node().DefaultChild().(cloudwatch.CfnAlarm).SetAlarmActions(&[]*string{i.Alarms.TopicArn()})
		made = append(made, alarm)
	}
	i.addDashboard(made)
}

func (i *Installation) addDashboard(alarms []interfacesawscloudwatch.IAlarmRef) {
	var invocations, errors, durations, dead, queueAges, streamAges []cloudwatch.IMetric
	for _, f := range i.functions {
		invocations = append(invocations, i.lambda(f, "Invocations", "Sum"))
		errors = append(errors, i.lambda(f, "Errors", "Sum"), i.lambda(f, "Throttles", "Sum"))
		durations = append(durations, i.lambda(f, "Duration", "p99"))
		if letters := i.dead(f); letters != nil {
			dead = append(dead, letters)
		}
		switch age, _ := i.age(f); f.trigger {
		case fromQueue:
			queueAges = append(queueAges, age)
		case fromStream:
			streamAges = append(streamAges, age)
		}
	}
	graph := func(title string, metrics ...cloudwatch.IMetric) cloudwatch.IWidget {
		return cloudwatch.NewGraphWidget(&cloudwatch.GraphWidgetProps{Title: &title, Left: &metrics, Width: jsii.Number(8)})
	}
	board := cloudwatch.NewDashboard(i.scope, jsii.String("Dashboard"), nil)
	board.AddWidgets(cloudwatch.NewAlarmStatusWidget(&cloudwatch.AlarmStatusWidgetProps{
		Title: jsii.String("Alarms"), Alarms: &alarms, Width: jsii.Number(24), Height: jsii.Number(4),
	}))
	board.AddWidgets(
		graph("Hosts", i.count(installation.MetricSetupFailures), i.count(installation.MetricConnectionsLost), i.count(installation.MetricStackAlarms)),
		graph("Requests", i.gateway("Count"), i.gateway("4xx"), i.gateway("5xx"), i.count(installation.MetricAPIFaults)),
		graph("Sweeps and retries", i.count(installation.MetricSweeps), i.count(installation.MetricFailedMessages)),
		graph("Oldest message", queueAges...), graph("Oldest change not relayed", streamAges...), graph("Dead letters", dead...),
		graph("Invocations", invocations...), graph("Errors and throttles", errors...), graph("Duration, p99", durations...),
	)
	i.dashboard = board.DashboardName()
}

func metric(namespace, name, statistic, dimension string, value *string) cloudwatch.Metric {
	return cloudwatch.NewMetric(&cloudwatch.MetricProps{
		Namespace: &namespace, MetricName: &name, Statistic: &statistic, Period: seconds(period),
		DimensionsMap: &map[string]*string{dimension: value},
	})
}

// count is one of Muster's own metrics.
func (i *Installation) count(name string) cloudwatch.Metric {
	return metric(installation.MetricNamespace, name, "Sum", installation.MetricDimension, &i.props.Name)
}

func (i *Installation) gateway(name string) cloudwatch.Metric {
	return metric("AWS/ApiGateway", name, "Sum", "ApiId", i.apiID)
}

func (i *Installation) lambda(f function, name, statistic string) cloudwatch.Metric {
	return metric("AWS/Lambda", name, statistic, "FunctionName", i.lambdas[f.name].FunctionName())
}

// dead counts a function's dead letters. It is nil if the function has no queue for them.
func (i *Installation) dead(f function) cloudwatch.Metric {
	queue, ok := i.deadLetters[f.name]
	if !ok {
		return nil
	}
	return metric("AWS/SQS", "ApproximateNumberOfMessagesVisible", "Maximum", "QueueName", queue.QueueName())
}

// age is how long a function's oldest work has waited, in units of which perSecond make a second.
// It is nil if work does not queue for the function.
func (i *Installation) age(f function) (age cloudwatch.Metric, perSecond int) {
	switch f.trigger {
	case fromQueue:
		return metric("AWS/SQS", "ApproximateAgeOfOldestMessage", "Maximum", "QueueName", i.queues[f.name].QueueName()), 1
	case fromStream:
		return i.lambda(f, "IteratorAge", "Maximum"), 1000
	}
	return nil, 0
}
