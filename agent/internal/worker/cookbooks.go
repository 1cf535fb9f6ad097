package worker

import (
	"context"
	"fmt"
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
	held := o.Root.State("cookbooks")
	store := held
	if o.isPreview() {
		if cookbooks.Has(store, o.Run.Cookbooks.SHA256, log) {
			return filepath.Join(store, o.Run.Cookbooks.SHA256), nil
		}
		store = filepath.Join(o.runDir(o.Run.CommandID), previewDir, "cookbooks")
	}
	// A run that is started again may find that its changes have been applied.
	if changes := o.Run.CookbookChanges; changes != nil && changes.From == cookbooks.Held(held) {
		dir, err := cookbooks.Change(held, store, o.Run.Cookbooks.SHA256, *changes, func(file *os.File) error {
			return link.Fetch(ctx, changes.Download, protocol.MaxCookbookChangesBytes, file, log)
		})
		if err == nil || ctx.Err() != nil {
			return dir, err
		}
		fmt.Fprintf(log, "muster: the changes to the cookbooks could not be applied, so all are fetched: %v\n", err)
	}
	return cookbooks.Sync(store, o.Run.Cookbooks.SHA256, log, func(file *os.File) error {
		return link.Fetch(ctx, *o.Run.Cookbooks, protocol.MaxCookbookBytes, file, log)
	})
}

// heldCookbooks is the digest of the archive that the host last unpacked, or "".
func heldCookbooks(root state.Root) string { return cookbooks.Held(root.State("cookbooks")) }
