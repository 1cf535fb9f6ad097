package serve

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"muster/events"
	"muster/functions/compute"
	"muster/shared/installation"
	"muster/shared/local"
)

// openMachines starts the agents of the machines that were running. Their changes of state arrive as EC2's do.
func (p *plane) openMachines(o options, endpoint string) (err error) {
	p.machines, err = local.OpenMachines(local.MachineOptions{
		Dir: filepath.Join(o.data, "machines"), Agent: localAgent(o.agents), Endpoint: endpoint,
		Changed: func(id string) {
			changed := compute.MachineEvent(compute.StateChanged, id, now())
			_ = p.toCompute.Send(context.Background(), []events.Event{changed}, 0) // a queue in memory takes everything
		},
	})
	return err
}

// localAgent finds an agent for this host, in the folder or else beside this program, or returns "".
func localAgent(folder string) string {
	var paths []string
	if folder != "" && runtime.GOOS == "linux" {
		paths = append(paths, filepath.Join(folder, installation.AgentFile(runtime.GOARCH)))
	}
	if self, err := os.Executable(); err == nil {
		paths = append(paths, filepath.Join(filepath.Dir(self), "muster-agent"))
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
