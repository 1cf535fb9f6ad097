package core

import (
	"context"
	"fmt"
	"os"
)

const sysctlText = `# The kernel settings of an OpsWorks host, written by Muster's core setup.
net.core.netdev_max_backlog = 3072
net.core.somaxconn = 1024
net.ipv4.tcp_fin_timeout = 30
net.ipv4.tcp_keepalive_time = 1024
net.ipv4.tcp_max_orphans = 131072
net.ipv4.tcp_max_syn_backlog = 2048
net.ipv4.tcp_tw_reuse = 1
`

// opsworksSysctl gives the host OpsWorks' network settings. A file that is there stays, since cookbooks edit it.
type opsworksSysctl struct{}

func (opsworksSysctl) check(ctx context.Context, h Host) ([]change, error) {
	path := h.Root.Path("etc/sysctl.d/70-opsworks-defaults.conf")
	if _, err := os.Lstat(path); err == nil {
		return nil, nil
	}
	return []change{{"write and load " + path, func() error {
		if err := writeText(path, sysctlText, 0o644); err != nil || !h.ownsSystem() {
			return err
		}
		// A container may not set them, which is no reason to keep it out of its stack.
		if err := h.command(ctx, "sysctl", "-e", "-p", path); err != nil {
			fmt.Fprintf(h.Log, "%v; the settings are left for the next boot\n", err)
		}
		return nil
	}}}, nil
}
