package agents

import (
	"context"
	"log/slog"
	"sync"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"muster/shared/ports"
	"muster/shared/protocol"
)

const (
	// maxEditsBytes keeps a run small. A host that is further behind fetches the whole.
	maxEditsBytes = 128 << 10
	// maxAddedBytes of text seldom come to less than that, so more are not worth compressing.
	maxAddedBytes = 8 * maxEditsBytes
	// maxKnownBytes bounds the process's memory for changes that it has worked out.
	maxKnownBytes = 8 << 20
)

// known has changes by the keys of their two blobs, which never change. The hosts of a wave nearly all ask for the same.
var known = struct {
	sync.Mutex
	changes map[string]*protocol.Changes
	bytes   int
	asked   singleflight.Group
	// working bounds the texts that are in memory at once.
	working *semaphore.Weighted
}{changes: map[string]*protocol.Changes{}, working: semaphore.NewWeighted(2)}

// offerChanges adds to a download, which may be nil, the changes from the blob that the host holds. If it cannot, the host fetches the whole.
func (v visit) offerChanges(ctx context.Context, to *protocol.Download, held string, key func(stackID, sha string) string) {
	if to == nil || held == to.SHA256 || !protocol.IsSHA256(held) {
		return
	}
	earlierKey, laterKey := key(v.instance.StackID, held), key(v.instance.StackID, to.SHA256)
	name := earlierKey + to.SHA256
	found, err, _ := known.asked.Do(name, func() (any, error) {
		known.Lock()
		changes, ok := known.changes[name]
		if known.Unlock(); ok {
			return changes, nil
		}
		if err := known.working.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer known.working.Release(1)
		earlier, err := v.DB.Text(ctx, earlierKey, held)
		if err != nil {
			return nil, err
		}
		later, err := v.DB.Text(ctx, laterKey, to.SHA256)
		if err != nil {
			return nil, err
		}
		return remember(name, protocol.ChangesBetween(held, earlier, later, maxAddedBytes)), nil
	})
	if err != nil && !ports.IsLost(err) {
		slog.WarnContext(ctx, "a host must fetch a whole blob, as its changes could not be read", "blob", laterKey, "error", err)
	}
	to.Changes, _ = found.(*protocol.Changes)
}

// remember returns nil for changes that are too large to send.
func remember(name string, changes *protocol.Changes) (kept *protocol.Changes) {
	size := 3 * len(name) // with the digests
	if changes != nil && len(changes.Edits) <= maxEditsBytes {
		kept, size = changes, size+cap(changes.Edits)
	}
	known.Lock()
	defer known.Unlock()
	if known.bytes += size; known.bytes > maxKnownBytes {
		clear(known.changes)
		known.bytes = size
	}
	known.changes[name] = kept
	return kept
}
