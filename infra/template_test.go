package infra

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/shared/installation"
	"muster/shared/operator"
)

func TestNagFindsNothing(t *testing.T) {
	for _, finding := range synthesised(t).findings {
		t.Error(finding)
	}
	report, err := os.ReadFile(filepath.Join(scratch, "out", "AwsSolutions--muster-NagReport.csv"))
	if err != nil || !strings.Contains(string(report), `"Compliant"`) {
		t.Errorf("cdk-nag checked nothing: %v", err)
	}
}

func TestOnlyTheOperatorRouteIsBehindIAMAndAllAreThrottled(t *testing.T) {
	tp := synthesised(t).plain
	stage := tp.all(t, "ApiGatewayV2::Stage")["GatewayStage"]
	got := map[string]string{}
	for _, route := range tp.all(t, "ApiGatewayV2::Route") {
		key := text(route.Properties["RouteKey"])
		got[key] = text(route.Properties["AuthorizationType"]) + " " + text(at(stage.Properties, "RouteSettings", key, "ThrottlingRateLimit"))
	}
	want := map[string]string{installation.OperatorRoute: "AWS_IAM 100", installation.AgentRoute: "NONE 200", installation.InstallerRoute: "NONE 20"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	stage.expect(t, "<GatewayLogs.Arn>", "AccessLogSettings", "DestinationArn")
	if got := text(tp.Outputs["Endpoint"].Value); got != "<GatewayApi.ApiEndpoint>" {
		t.Errorf("the output Endpoint is %s", got)
	}
}

// CloudFormation replaces a resource whose logical id changes.
func TestDataSurvivesDestroyAndUpgrade(t *testing.T) {
	tp := synthesised(t).plain
	for _, id := range []string{"MusterTable451D26D6", "MusterBucket3FBA12D9", "MusterBucketPolicy40785B6F", "MusterKey1C87BD25"} {
		if r := tp.Resources[id]; r.DeletionPolicy != "Retain" || r.UpdateReplacePolicy != "Retain" {
			t.Errorf("%s is renamed, or not retained: %+v", id, r)
		}
	}
	tp.all(t, "DynamoDB::Table")["Table"].expect(t, "true", "PointInTimeRecoverySpecification", "PointInTimeRecoveryEnabled")
}

func TestTheEndpointSurvivesUpgrade(t *testing.T) {
	if synthesised(t).plain.Resources["MusterGatewayApiA215F038"].Type != "AWS::ApiGatewayV2::Api" {
		t.Error("the API is renamed, which would strand every agent")
	}
}

func TestTwoInstallationsShareNoName(t *testing.T) {
	a := synthesised(t)
	named := 0
	for id, r := range a.plain.Resources {
		for property, value := range r.Properties {
			name, literal := value.(string)
			// A stage's name is within its API, and a metric is told apart by its dimension.
			if !literal || !strings.HasSuffix(property, "Name") || property == "StageName" || property == "MetricName" {
				continue
			}
			named++
			if a.custom.Resources[id].Properties[property] == name {
				t.Errorf("%s has the %s %q in both", id, property, name)
			}
		}
	}
	if named == 0 {
		t.Error("not even the bus has a name")
	}
	for name, output := range a.plain.Outputs {
		if output.Export != nil {
			t.Errorf("the output %s is exported", name)
		}
	}
	a.custom.all(t, "CloudWatch::Alarm")["SweepStopped"].expect(t, "prod", "Dimensions", 0, "Value")
}

func TestPropertiesReachTheTemplate(t *testing.T) {
	a := synthesised(t)
	for _, c := range []struct {
		template
		name, architecture, days string
	}{{a.plain, "muster", "arm64", "90"}, {a.custom, "prod", "x86_64", "7"}} {
		for id, f := range c.all(t, "Lambda::Function") {
			f.expect(t, c.architecture, "Architectures", 0)
			f.expect(t, c.name, "Environment", "Variables", installation.EnvName)
			f.expect(t, "<"+strings.TrimSuffix(id, "Function")+"Logs>", "LoggingConfig", "LogGroup")
		}
		for _, group := range c.all(t, "Logs::LogGroup") {
			group.expect(t, c.days, "RetentionInDays")
		}
	}
	a.custom.all(t, "SNS::Subscription")["AlarmEmail"].expect(t, "ops@example.com", "Endpoint")
	a.custom.all(t, "ApiGatewayV2::Stage")["GatewayStage"].expect(t, "30", "RouteSettings", installation.AgentRoute, "ThrottlingRateLimit")

	key := text(at(a.custom.all(t, "Lambda::Function")["SweepFunction"].Properties, "Code", "S3Key"))
	agent := filepath.Join(scratch, "out", "asset."+strings.TrimSuffix(key, ".zip"), installation.AgentsFolder, installation.AgentFile("arm64"))
	if _, err := os.Stat(agent); err != nil {
		t.Errorf("the sweep's asset lacks its bundle: %v", err)
	}
}

func TestOneEntryGivesAFunctionItsQueueRuleAndAlarms(t *testing.T) {
	tp := synthesised(t).custom
	rule := tp.all(t, "Events::Rule")["ExtraQueueAWSRule"]
	rule.expect(t, "<nil>", "EventBusName")
	rule.expect(t, "[aws.ec2]", "EventPattern", "source")
	rule.expect(t, "<ExtraQueue.Arn>", "Targets", 0, "Arn")
	tp.all(t, "Lambda::EventSourceMapping")["ExtraSource"].expect(t, "<ExtraQueue.Arn>", "EventSourceArn")
	tp.all(t, "CloudWatch::Alarm")["ExtraHasDeadLetters"].expect(t, "<ExtraDeadLetters.QueueName>", "Dimensions", 0, "Value")
	tp.all(t, "Lambda::Function")["ApiFunction"].expect(t, "<ExtraDeadLetters>", "Environment", "Variables", installation.EnvDeadLetters("extra"))
}

func TestNoMessageIsDroppedUnseen(t *testing.T) {
	tp := synthesised(t).plain
	for _, name := range []string{"Lifecycle", "Dispatch"} {
		dead := "<" + name + "DeadLetters.Arn>"
		tp.all(t, "SQS::Queue")[name+"Queue"].expect(t, dead, "RedrivePolicy", "deadLetterTargetArn")
		tp.all(t, "Events::Rule")[name+"QueueRule"].expect(t, dead, "Targets", 0, "DeadLetterConfig", "Arn")
		for _, queue := range []string{"Queue", "DeadLetters"} {
			policy := tp.all(t, "SQS::QueuePolicy")[name+queue+"Policy"]
			policy.expect(t, "<"+name+"QueueRule.Arn>", "PolicyDocument", "Statement", 1, "Condition", "ArnEquals", "aws:SourceArn")
		}
	}
	sources := tp.all(t, "Lambda::EventSourceMapping")
	sources["RelaySource"].expect(t, "<RelayDeadLetters.Arn>", "DestinationConfig", "OnFailure", "Destination")
	for _, source := range sources {
		source.expect(t, "[ReportBatchItemFailures]", "FunctionResponseTypes")
	}
}

func TestEveryAlarmIsHeard(t *testing.T) {
	tp := synthesised(t).plain
	alarms := tp.all(t, "CloudWatch::Alarm")
	for alarm := range maps.Values(alarms) {
		alarm.expect(t, "<Alarms>", "AlarmActions", 0)
	}
	alarms["SweepStopped"].expect(t, "breaching", "TreatMissingData")
	alarms["SweepStopped"].expect(t, "LessThanThreshold", "ComparisonOperator")
	statements := list(at(tp.all(t, "SNS::TopicPolicy")["AlarmsPolicy"].Properties, "PolicyDocument", "Statement"))
	if !slices.ContainsFunc(statements, func(s any) bool {
		return at(s, "Effect") == "Allow" && at(s, "Principal", "Service") == "cloudwatch.amazonaws.com"
	}) {
		t.Error("CloudWatch may not publish to the topic")
	}
}

func TestTheManualNamesEveryOutputAndContextKey(t *testing.T) {
	manual, err := os.ReadFile("../docs/aws.md")
	if err != nil {
		t.Fatal(err)
	}
	words := slices.Collect(maps.Keys(synthesised(t).plain.Outputs))
	if _, err := PropsFromContext(func(key string) any { words = append(words, key); return nil }); err != nil {
		t.Fatal(err)
	}
	for _, word := range append(words, operationsThat(func(o operator.Operation) bool { return o.Is(operator.InDeployerPolicy) })...) {
		if !strings.Contains(string(manual), "`"+word+"`") {
			t.Errorf("docs/aws.md does not mention %s", word)
		}
	}
}
