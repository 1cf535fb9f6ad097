// Package function is what every Lambda's main needs: its settings, structured logs, metrics, and batches of events.
package function

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"muster/shared/installation"
)

// Init sets up logging, and returns the SDK's configuration. Like Env, it ends the process if it cannot.
func Init() aws.Config {
	slog.SetDefault(slog.New(contextHandler{slog.NewJSONHandler(os.Stdout, nil)}))
	Env(installation.EnvName)
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		slog.Error("reading the AWS configuration failed", "error", err)
		os.Exit(1)
	}
	return cfg
}

// Env returns a variable that the function cannot work without.
func Env(name string) string {
	value := os.Getenv(name)
	if value == "" {
		slog.Error("the environment variable " + name + " is not set; deploy again with `cdk deploy`")
		os.Exit(1)
	}
	return value
}

// Now is the handlers' clock.
func Now() time.Time { return time.Now().UTC() }

// WithMargin ends a context shortly before Lambda would end the process, so that there is time left to reply.
func WithMargin(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(ctx, deadline.Add(-2*time.Second))
	}
	return context.WithCancel(ctx)
}
