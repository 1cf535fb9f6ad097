package provider

import (
	"context"
	"fmt"
	"slices"
)

// labelled makes a change, and then gives the path the SELinux label that the host's policy has for it. A new file
// would otherwise keep its folder's label, under which a daemon such as sshd may not read it.
func (r Request) labelled(ctx context.Context, path string, change func() error, flags ...string) func() error {
	return func() error {
		if err := change(); err != nil || r.KeepLabels {
			return err
		}
		h := newHostTools(ctx, r, 0)
		if !h.has("selinuxenabled") {
			return nil
		}
		if enabled, err := statusSucceeds(h, []string{"selinuxenabled"}); err != nil || !enabled {
			return err
		}
		if !h.has("restorecon") {
			_, _ = fmt.Fprintf(r.Output, "WARN: %s may have the wrong SELinux label: install policycoreutils, for restorecon\n", path)
			return nil
		}
		return h.run(slices.Concat([]string{"restorecon"}, flags, []string{path})...)
	}
}
