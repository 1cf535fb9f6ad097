package core

import (
	"context"
	"os"
)

// opsworksApt switches off apt's HTTP pipelining, on a host that has apt.
type opsworksApt struct{}

func (opsworksApt) check(_ context.Context, h Host) ([]change, error) {
	path := h.Root.Path("etc/apt/apt.conf.d/99-no-pipelining")
	if _, err := os.Lstat(path); err == nil || !have("apt-get") {
		return nil, nil
	}
	return []change{{"write " + path, func() error { return writeText(path, "Acquire::http::Pipeline-Depth \"0\";\n", 0o644) }}}, nil
}
