package agents

import (
	"context"
	"errors"
	"log/slog"

	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// recentConfigurations is how far behind its stack a host may be, and still get only the changes to its cookbooks.
const recentConfigurations = 20

// addCookbooks tells a run how to get the archive with this digest. held is that of the host's copy.
func (v visit) addCookbooks(ctx context.Context, run *protocol.Run, sha, held string) (err error) {
	run.Cookbooks, err = v.download(ctx, records.CookbooksKey(sha), sha)
	if err != nil || sha == "" || held == sha || !protocol.IsSHA256(held) {
		return err
	}
	// Changes show the names in both archives, so the host's word for what it holds is not enough.
	recent, err := v.isRecent(ctx, run.Stack.ID, held)
	if recent {
		run.CookbookChanges, err = v.DB.CookbookChanges(ctx, held, sha)
	}
	if err != nil { // the run can do without them
		run.CookbookChanges = nil
		slog.WarnContext(ctx, "a host will fetch the whole cookbook archive", "instance", v.instance.ID, "error", err)
	}
	return nil
}

// isRecent reports whether an archive is that of one of a stack's last configurations.
func (v visit) isRecent(ctx context.Context, stackID, sha string) (bool, error) {
	stack, err := v.DB.Stack(ctx, stackID)
	if err != nil {
		return false, err
	}
	for number := stack.ConfigurationNumber; number >= max(1, stack.ConfigurationNumber-recentConfigurations); number-- {
		config, err := v.DB.NumberedConfiguration(ctx, stack, number)
		if errors.Is(err, ports.ErrNotFound) {
			continue
		}
		if err != nil || config.CookbooksSHA256 == sha {
			return err == nil, err
		}
	}
	return false, nil
}
