package serve

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"muster/functions/sweep"
)

// publishAgents publishes the agents of a folder, or else those that came with this program.
// Only the installer needs them, so the server does without if none was asked for.
func (p *plane) publishAgents(ctx context.Context, folder string) error {
	if folder != "" {
		agents, err := sweep.AgentsIn(folder)
		if err != nil {
			return fmt.Errorf("--agents: %w", err)
		}
		return agents.Publish(ctx, p.db(), now())
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(self); err == nil { // on macOS, a link is not yet followed
		self = target
	}
	agents, err := sweep.AgentsIn(filepath.Join(filepath.Dir(self), "agents"))
	if err != nil {
		agents, err = sweep.ReadAgents(filepath.Join(filepath.Dir(self), "muster-agent"))
	}
	if err != nil {
		slog.Info("no agent is published; for `muster token install`, pass --agents", "reason", err)
		return nil
	}
	return agents.Publish(ctx, p.db(), now())
}
