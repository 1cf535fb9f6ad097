package core

import (
	"context"
	"os"
)

// opsworksFolders makes the folders that every OpsWorks host had.
type opsworksFolders struct{}

func (opsworksFolders) check(_ context.Context, h Host) ([]change, error) {
	var changes []change
	for _, name := range []string{"etc/aws", "opt/aws/opsworks", "var/lib/aws/opsworks", "var/log/aws/opsworks", "vol"} {
		path := h.Root.Path(name)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			changes = append(changes, change{"make the folder " + path, func() error { return os.MkdirAll(path, 0o755) }})
		}
	}
	return changes, nil
}
