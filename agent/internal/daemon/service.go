package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"

	"muster/agent/internal/core"
)

// registerAndStart is the installer's last step. A host that SSM would not take is started all the same.
func (r registration) registerAndStart(ctx context.Context) error {
	if !r.root.IsHost() || os.Geteuid() != 0 {
		return errors.New("--service changes the real host, so it needs root, and cannot go with --root")
	}
	agent, err := os.Executable()
	if err != nil {
		return err
	}
	refusal := r.register(ctx)
	if refusal != nil && !errors.As(refusal, &unenrolled{}) {
		return refusal
	}
	if err := core.StartService(ctx, core.Host{Root: r.root, Agent: agent, Log: r.out}); err != nil {
		return errors.Join(refusal, fmt.Errorf("this host is registered, but its service did not start: %w", err))
	}
	fmt.Fprintln(r.out, "The service muster-agent is running.")
	return refusal
}
