package records

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"muster/shared/cookbooks"
	"muster/shared/ports"
	"muster/shared/protocol"
)

func indexKey(sha string) string { return "cookbooks/" + sha + ".index.json" }

// CookbooksIndex reads the index of an archive that has passed its checks.
func (db DB) CookbooksIndex(ctx context.Context, sha string) (*cookbooks.Index, error) {
	data, err := db.readBlob(ctx, indexKey(sha))
	if err != nil {
		return nil, err
	}
	return decode[*cookbooks.Index]("the blob "+indexKey(sha), data)
}

// PutCookbooksIndex records that an archive has passed its checks.
func (db DB) PutCookbooksIndex(ctx context.Context, sha string, index *cookbooks.Index) error {
	return db.PutBlob(ctx, indexKey(sha), encode(index))
}

// changesFolder has what is made from two archives. No record names it: retention drops it after a day, and it is made again if asked for.
const changesFolder = "changes"

const (
	// changesTime bounds both the making of changes and the wait for another request's, well within a request's 29 seconds.
	changesTime = 10 * time.Second
	// claimTime is how long a maker that has died holds up the next.
	claimTime = 30 * time.Second
)

// changesNote says what came of comparing two archives. It is empty if hosts are to fetch the whole.
type changesNote struct {
	SHA256     string `json:"sha256,omitempty"`
	TreeSHA256 string `json:"tree_sha256,omitempty"`
}

// noteKey has half of each digest, since a whole one in a key is taken for that of the content.
func noteKey(from, to string) string {
	return changesFolder + "/" + from[:32] + "-" + to[:32] + ".json"
}

func changesKey(sha string) string { return changesFolder + "/" + sha + ".tar.gz" }

// CookbookChanges returns the changes between two archives, or nil if a host must fetch the whole. Of all who ask
// at once, on any server, one reads the archives and the others wait for it.
func (db DB) CookbookChanges(ctx context.Context, from, to string) (*protocol.CookbookChanges, error) {
	note, err := db.awaitChanges(ctx, from, to)
	if err != nil || note.SHA256 == "" {
		return nil, err
	}
	url, err := db.Blobs.DownloadURL(ctx, changesKey(note.SHA256))
	return &protocol.CookbookChanges{Download: protocol.Download{URL: url, SHA256: note.SHA256}, From: from, TreeSHA256: note.TreeSHA256}, err
}

func (db DB) awaitChanges(ctx context.Context, from, to string) (changesNote, error) {
	// Sixteen claims serve all archives, which also bounds the memory that a server spends on this.
	claim := ports.Key{Partition: string(housekeeping), Sort: "changes#" + to[:1]}
	for pause, waited := 20*time.Millisecond, time.Duration(0); waited < changesTime; pause = min(2*pause, time.Second) {
		if note, err := db.readNote(ctx, from, to); !ports.IsLost(err) {
			return note, err
		}
		if err := db.claim(ctx, claim); err == nil {
			return db.makeChanges(ctx, claim, from, to)
		} else if !errors.Is(err, ports.ErrConflict) {
			return changesNote{}, err
		}
		select {
		case <-ctx.Done():
			return changesNote{}, ctx.Err()
		case <-time.After(pause):
			waited += pause
		}
	}
	return changesNote{}, nil
}

func (db DB) readNote(ctx context.Context, from, to string) (changesNote, error) {
	data, err := db.readBlob(ctx, noteKey(from, to))
	if err != nil {
		return changesNote{}, err
	}
	return decode[changesNote]("the blob "+noteKey(from, to), data)
}

// claim fails with ports.ErrConflict while another request has the claim.
func (db DB) claim(ctx context.Context, key ports.Key) error {
	record, err := db.Store.Get(ctx, key)
	if ports.UnlessMissing(err) != nil {
		return err
	}
	if until, err := open[time.Time](record); err == nil && time.Until(until) > 0 && time.Until(until) < 2*claimTime {
		return ports.ErrConflict
	}
	var tx Tx
	tx.put(key, record.Version, time.Now().Add(claimTime))
	return db.Commit(ctx, &tx)
}

// makeChanges also notes a failure, so that the next thousand hosts do not each try again.
func (db DB) makeChanges(ctx context.Context, claim ports.Key, from, to string) (note changesNote, err error) {
	ctx = context.WithoutCancel(ctx) // others wait for this, even if the host that asked has gone
	defer func() {
		var tx Tx
		tx.delete(claim, ports.AnyVersion)
		err = errors.Join(err, db.Commit(ctx, &tx))
	}()
	if note, err := db.readNote(ctx, from, to); !ports.IsLost(err) { // the claim's last holder may have made them
		return note, err
	}
	making, cancel := context.WithTimeout(ctx, changesTime)
	defer cancel()
	open := func(ctx context.Context, sha string) (io.ReadCloser, error) {
		return db.Blobs.Open(ctx, CookbooksKey(sha))
	}
	if changes, tree, err := cookbooks.Changes(making, open, from, to); err != nil {
		slog.InfoContext(ctx, "hosts will fetch the whole cookbook archive", "from", from, "to", to, "reason", err)
	} else {
		note = changesNote{SHA256: Digest(changes), TreeSHA256: tree}
		if err := db.Blobs.Put(ctx, changesKey(note.SHA256), changes); err != nil {
			return changesNote{}, err
		}
	}
	return note, db.Blobs.Put(ctx, noteKey(from, to), encode(note))
}
