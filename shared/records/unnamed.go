package records

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

var (
	marksKey  = ports.Key{Partition: string(housekeeping), Sort: "marks"}
	noticeKey = ports.Key{Partition: string(housekeeping), Sort: "notice"}
)

// marks has the digests that this round and the one before found in any record. A blob goes only if neither
// did: a scan can miss a name that moves between records, and a URL or a backup may still lead to the blob.
type marks struct {
	Now    digestSet `json:"now"`
	Before digestSet `json:"before"`
}

// digestSet is a Bloom filter, so that it fits a record. Its errors only keep a blob: 1 in 600, at 30,000 digests.
type digestSet []byte

const digestSetBytes = 64 << 10

// places takes its bits from the digest, which is as good as any hash of it.
func places(digest string) (bits [4]uint64) {
	for n := range bits {
		value, _ := strconv.ParseUint(digest[8*n:8*n+8], 16, 64) // it is hex
		bits[n] = value % (8 * digestSetBytes)
	}
	return bits
}

func (s digestSet) has(digest string) bool {
	for _, bit := range places(digest) {
		if len(s) == digestSetBytes && s[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// add takes whatever looks like a digest, so that no field can be forgotten. Only an ended command's are of no more use.
func (m *marks) add(k kind, r ports.Record) error {
	if len(m.Now) != digestSetBytes {
		m.Now = make(digestSet, digestSetBytes)
	}
	if k == aCommand {
		if c, err := open[lifecycle.Command](r); err != nil || c.Status != lifecycle.Pending {
			return err
		}
	}
	for _, digest := range anyDigest.FindAll(r.Data, -1) {
		for _, bit := range places(string(digest)) {
			m.Now[bit/8] |= 1 << (bit % 8)
		}
	}
	return nil
}

// notice announces a deletion of blobs, since whoever stores the same bytes again gets the same key. The
// collector gives notice and then looks at the blobs' ages; a writer stores and then reads the notice.
// So either the collector sees a young blob and spares it, or the writer sees the notice and stores again.
type notice struct {
	// Digests are cut to noticeDigits, to keep each writer's read small.
	Digests []string `json:"digests"`
	// Until is when the deletion has surely ended.
	Until time.Time `json:"until,omitzero"`
}

const (
	noticeDigits = 10
	// mostNoticed is the most digests of one notice. A run gives one notice, so that none replaces another under a writer.
	mostNoticed = 250
	// A deletion that has not ended in deletionTime is cancelled, long before its notice runs out.
	deletionTime = 15 * time.Second
	noticeTime   = 2 * time.Minute
)

// noticed reports whether a blob was among the last that were deleted. While that goes on, it fails with ports.ErrConflict.
func (db DB) noticed(ctx context.Context, key string) (bool, error) {
	n, err := getOrZero[notice](ctx, db, noticeKey)
	if digest := anyDigest.FindString(key); err != nil || digest == "" || !slices.Contains(n.Digests, digest[:noticeDigits]) {
		return false, err
	}
	if time.Now().Before(n.Until) {
		return true, ports.ErrConflict
	}
	return true, nil
}

// PutBlob stores a blob that a record is about to name, and keeps retention from it for a day.
func (db DB) PutBlob(ctx context.Context, key string, data []byte) error {
	if err := db.Blobs.Put(ctx, key, data); err != nil {
		return err
	}
	if noticed, err := db.noticed(ctx, key); !noticed || err != nil {
		return err
	}
	return db.Blobs.Put(ctx, key, data)
}

// Uploaded reports whether a blob that was just put to a URL is there, and so will stay for a day.
func (db DB) Uploaded(ctx context.Context, key string) (bool, error) {
	if _, err := db.noticed(ctx, key); err != nil {
		return false, err
	}
	return db.HasBlob(ctx, key)
}

// KeepCookbooks reports whether an archive is there, and intact. If it has passed its checks, it will then stay for a day.
func (db DB) KeepCookbooks(ctx context.Context, sha string) (bool, error) {
	index, err := db.readBlob(ctx, indexKey(sha))
	if err == nil {
		err = db.PutBlob(ctx, indexKey(sha), index) // the two go together, and only if both are old
	}
	if ports.UnlessMissing(err) != nil {
		return false, err
	}
	if _, err := db.noticed(ctx, CookbooksKey(sha)); err != nil {
		return false, err
	}
	return db.Intact(ctx, CookbooksKey(sha))
}

// tidyBlobs deletes what nothing needs of one page. It returns the cursor of the next, and whether this run may go on to that.
func (j *judge) tidyBlobs(ctx context.Context, r round, named marks) (next string, more bool, err error) {
	page, err := j.db.Blobs.Scan(ctx, "", r.Cursor, ports.MaxBlobsAtOnce)
	if err != nil {
		return "", false, err
	}
	old := func(b ports.BlobInfo) bool {
		return b.StoredAt.Before(r.Previous) && j.now.Sub(b.StoredAt) >= RoundInterval
	}
	var spent, stems []string
	commands := map[string]lifecycle.Command{}
	for _, blob := range page {
		folder, rest, _ := strings.Cut(blob.Key, "/")
		switch place := anyDigest.FindStringIndex(blob.Key); {
		case folder == "runs":
			id, _, _ := strings.Cut(rest, "/")
			past, err := j.pastFor(ctx, lifecycle.InstanceOf(id), blob.StoredAt)
			if past {
				_, err = remembered(ctx, commands, id, j.db.Command)
			}
			if err != nil {
				return "", false, err
			}
			if past && commands[id].ID == "" {
				spent = append(spent, blob.Key)
			}
		case folder == changesFolder:
			if old(blob) {
				spent = append(spent, blob.Key)
			}
		case place == nil || !old(blob) || !slices.Contains([]string{"agents", "apps", "cookbooks", "json", "nodes", "peers", "repos", "rosters"}, folder):
		case !named.Now.has(blob.Key[place[0]:]) && !named.Before.has(blob.Key[place[0]:]):
			stems = append(stems, blob.Key[:place[1]])
		}
		if next = blob.Key; len(stems) == mostNoticed {
			break
		}
	}
	return next, len(stems) == 0, errors.Join(j.db.Blobs.Delete(ctx, spent), j.db.collect(ctx, slices.Compact(stems), old))
}

// collect deletes the blobs whose keys begin with each stem, which ends in a digest, if all of them are still old.
func (db DB) collect(ctx context.Context, stems []string, old func(ports.BlobInfo) bool) error {
	if len(stems) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, deletionTime)
	defer cancel()
	n := notice{Until: time.Now().Add(noticeTime)}
	for _, stem := range stems {
		n.Digests = append(n.Digests, anyDigest.FindString(stem)[:noticeDigits])
	}
	give := func() error {
		var tx Tx
		tx.put(noticeKey, ports.AnyVersion, n)
		return db.Commit(ctx, &tx)
	}
	if err := give(); err != nil {
		return err
	}
	keys := make([][]string, len(stems))
	var group errgroup.Group
	group.SetLimit(16)
	for place, stem := range stems {
		group.Go(func() error {
			blobs, err := db.Blobs.Scan(ctx, stem, "", ports.MaxBlobsAtOnce/mostNoticed)
			for _, blob := range blobs {
				if keys[place] = append(keys[place], blob.Key); !old(blob) {
					keys[place] = nil
					break
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := db.Blobs.Delete(ctx, slices.Concat(keys...)); err != nil {
		return err
	}
	n.Until = time.Time{}
	return give()
}
