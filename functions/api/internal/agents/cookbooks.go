package agents

import (
	"context"

	"muster/shared/protocol"
	"muster/shared/records"
)

// addCookbooks tells a run how to get the archive with this digest. held is that of the host's copy.
func (v visit) addCookbooks(ctx context.Context, run *protocol.Run, sha, _ string) (err error) {
	run.Cookbooks, err = v.download(ctx, records.CookbooksKey(sha), sha)
	return err
}
