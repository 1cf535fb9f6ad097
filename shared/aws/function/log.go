package function

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"muster/shared/installation"
)

// Subject is what a request or an event is about.
type Subject struct{ StackID, InstanceID, CommandID string }

type subjectKey struct{}

// About adds the subject's IDs to each line that is logged under the context.
func About(ctx context.Context, s Subject) context.Context {
	return context.WithValue(ctx, subjectKey{}, s)
}

type contextHandler struct{ slog.Handler }

func (h contextHandler) Handle(ctx context.Context, r slog.Record) error {
	if invocation, ok := lambdacontext.FromContext(ctx); ok {
		r.AddAttrs(slog.String("request_id", invocation.AwsRequestID))
	}
	s, _ := ctx.Value(subjectKey{}).(Subject)
	for _, id := range [][2]string{{"stack_id", s.StackID}, {"instance_id", s.InstanceID}, {"command_id", s.CommandID}} {
		if id[1] != "" {
			r.AddAttrs(slog.String(id[0], id[1][:min(len(id[1]), 80)])) // some come from requests
		}
	}
	return h.Handler.Handle(ctx, r)
}

// metrics is where CloudWatch looks for them.
var metrics io.Writer = os.Stdout

// Count adds to one of the installation's metrics, by a log line in CloudWatch's embedded metric format.
func Count(metric string, n int) {
	if n == 0 {
		return
	}
	type object = map[string]any
	_ = json.NewEncoder(metrics).Encode(object{ // there is nowhere to report that the log is lost
		"_aws": object{
			"Timestamp": time.Now().UnixMilli(),
			"CloudWatchMetrics": []object{{
				"Namespace":  installation.MetricNamespace,
				"Dimensions": [][]string{{installation.MetricDimension}},
				"Metrics":    []object{{"Name": metric, "Unit": "Count"}},
			}},
		},
		installation.MetricDimension: os.Getenv(installation.EnvName),
		metric:                       n,
	})
}
