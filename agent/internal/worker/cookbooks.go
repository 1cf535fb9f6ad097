package worker

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"muster/agent/internal/client"
	"muster/agent/internal/cookbooks"
	"muster/agent/internal/state"
	"muster/shared/protocol"
)

// syncCookbooks returns the folder that has the run's cookbooks.
func (o order) syncCookbooks(ctx context.Context, link *client.Link, log io.Writer) (string, error) {
	store := o.Root.State("cookbooks")
	if o.isPreview() {
		if cookbooks.Has(store, o.Run.Cookbooks.SHA256, log) {
			return filepath.Join(store, o.Run.Cookbooks.SHA256), nil
		}
		store = filepath.Join(o.runDir(o.Run.CommandID), previewDir, "cookbooks")
	}
	return cookbooks.Sync(store, o.Run.Cookbooks.SHA256, log, func(file *os.File) error {
		return link.Fetch(ctx, *o.Run.Cookbooks, protocol.MaxCookbookBytes, file, log)
	})
}

// heldCookbooks is the digest of the archive that the host last unpacked, or "".
func heldCookbooks(root state.Root) string { return cookbooks.Held(root.State("cookbooks")) }
