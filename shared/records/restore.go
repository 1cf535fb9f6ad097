package records

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
)

var restoreKey = ports.Key{Partition: string(housekeeping), Sort: "restore"}

// Restore is the record of a restore that has not finished. While it is there, the API refuses
// requests and the sweep rests. Nothing else sets a handler going, as a restore announces no events.
type Restore struct {
	lifecycle.Stored
	lifecycle.Restore
	// Finished is set in place of a deletion, so that the last call can be made again.
	Finished bool `json:"finished,omitempty"`
}

// ErrRestoring says that the records are not all there yet.
var ErrRestoring = lifecycle.Refusal("a restore is under way here, or was interrupted; wait for it, or run `muster restore` again")

// Whole fails with ErrRestoring from the beginning of a restore to its finish.
func (db DB) Whole(ctx context.Context) error {
	r, err := getOrZero[Restore](ctx, db, restoreKey)
	if err == nil && r.Version > 0 && !r.Finished {
		return ErrRestoring
	}
	return err
}

// BeginRestore closes the installation, unless it is in use, and takes the place of any restore that has not finished.
func (db DB) BeginRestore(ctx context.Context, recordFormat int, elsewhere bool, now time.Time) (Restore, error) {
	if recordFormat > format {
		return Restore{}, ports.NewerFormat("the backup's data", recordFormat, format)
	}
	last, err := getOrZero[Restore](ctx, db, restoreKey)
	if err == nil && (last.Version == 0 || last.Finished) {
		err = db.unused(ctx)
	}
	if err != nil {
		return Restore{}, err
	}
	r := Restore{Restore: lifecycle.Restore{Era: "-r" + strings.ToLower(rand.Text()[:7]), At: now, Elsewhere: elsewhere}}
	var tx Tx
	tx.put(restoreKey, last.Version, r)
	tx.delete(roundKey, ports.AnyVersion)
	tx.delete(marksKey, ports.AnyVersion)
	// A restore's commits keep no copies, so a backup that is under way must start again.
	open, err := getOrZero[snapshot](ctx, db, snapshotKey)
	if err != nil {
		return Restore{}, err
	}
	if open.ID != "" {
		tx.put(snapshotKey, open.Version, snapshot{})
	}
	return r, db.Commit(ctx, &tx)
}

func (db DB) unused(ctx context.Context) error {
	const advice = "; restore into an empty one, such as `muster serve` on a new folder"
	stacks, err := db.Store.List(ctx, ports.Query{Partition: stackNames, Limit: 1})
	if err != nil {
		return err
	}
	if len(stacks) > 0 {
		return lifecycle.Refusal("this installation is not empty: it has the stack " + stacks[0].Sort + advice)
	}
	profiles, _, err := db.Profiles(ctx, Page{Limit: 1})
	if len(profiles) > 0 {
		return lifecycle.Refusal("this installation is not empty: it has the user " + profiles[0].ARN + advice)
	}
	keys, _, keysErr := db.AccessKeys(ctx, Page{Limit: 1})
	if len(keys) > 0 {
		return lifecycle.Refusal("this installation is not empty: it has the key " + keys[0].Name + advice)
	}
	return errors.Join(err, keysErr)
}

// Restore reads the restore of this era, unless another has taken its place.
func (db DB) Restore(ctx context.Context, era string) (Restore, error) {
	r, err := getOrZero[Restore](ctx, db, restoreKey)
	if err == nil && (r.Version == 0 || r.Era != era) {
		err = lifecycle.Refusal("this restore was not begun, or another has taken its place")
	}
	return r, err
}

// commitDuring makes any number of writes, in commits that fail once the restore is over.
func (db DB) commitDuring(ctx context.Context, r Restore, writes []ports.Write) error {
	if r.Finished {
		return lifecycle.Refusal("this restore has finished")
	}
	for some := range slices.Chunk(writes, ports.MaxWrites-1) {
		if err := db.Store.Commit(ctx, append(some, ports.Write{Key: restoreKey, Action: ports.Check, Expect: r.Version}), nil); err != nil {
			return err
		}
	}
	return nil
}

// Clear deletes a page of what deleted stacks and interrupted restores have left, which must not mix with the backup's records.
func (db DB) Clear(ctx context.Context, r Restore, cursor string) (next string, err error) {
	page, next, err := db.scan(ctx, cursor, recordsPerPage)
	if err != nil {
		return "", err
	}
	var writes []ports.Write
	for _, record := range page {
		switch k, _ := kindOf(record.Key); k {
		case housekeeping, aRelease, theCurrent, aWithdrawal:
		default:
			writes = append(writes, ports.Write{Key: record.Key, Action: ports.Delete, Expect: ports.AnyVersion})
		}
	}
	return next, db.commitDuring(ctx, r, writes)
}

// ImportBlob seals and stores an app's definition, or says where to put any other blob.
func (db DB) ImportBlob(ctx context.Context, blob operator.BackupBlob, seal Crypt) (operator.BackupBlob, error) {
	answer := operator.BackupBlob{Key: blob.Key, Size: blob.Size, Sha256: blob.Sha256}
	if !fs.ValidPath(blob.Key) || blob.Key[0] == '.' || len(blob.Key) > maxKeyBytes || !protocol.IsSHA256(blob.Sha256) || blob.Size < 0 {
		return answer, lifecycle.Refusal(fmt.Sprintf("the blob %.200q lacks a proper key, size or SHA-256", blob.Key))
	}
	if blob.Content == nil {
		upload, err := db.Blobs.UploadURL(ctx, blob.Key, blob.Sha256, blob.Size)
		answer.Url, answer.Headers = upload.URL, upload.Headers
		return answer, err
	}
	app, err := decode[App]("the blob "+blob.Key, blob.Content)
	if err == nil {
		err = seal.each(ctx, app.Shown.StackId, &app.Sealed)
	}
	if err == nil {
		answer.Sha256, err = db.PutApp(ctx, app)
	}
	return answer, err
}

// ImportRecords stores records of a backup. What it stores of each depends on no other, so they may come in any order, and again.
func (db DB) ImportRecords(ctx context.Context, r Restore, batch []operator.BackupRecord, seal Crypt) error {
	if len(batch) > recordsPerPage {
		return lifecycle.Refusal(fmt.Sprintf("the request has %d records; the limit is %d", len(batch), recordsPerPage))
	}
	var tx Tx
	for _, given := range batch {
		record := ports.Record{Key: ports.Key{Partition: given.Partition, Sort: given.Sort}, Data: given.Data}
		k, _ := kindOf(record.Key)
		if !k.travels() || ports.CheckCommit([]ports.Write{{Key: record.Key, Data: record.Data}}) != nil {
			return lifecycle.Refusal(fmt.Sprintf("%.200q is no record of a backup", record.Partition+"/"+record.Sort))
		}
		var err error
		if record.Data, err = recrypt(ctx, k, record, seal); err == nil {
			err = tx.restore(r.Restore, k, record)
		}
		if err != nil {
			return err
		}
	}
	for n := range tx.writes {
		tx.writes[n].Expect = ports.AnyVersion
	}
	return db.commitDuring(ctx, r, tx.writes)
}

func (tx *Tx) restore(rule lifecycle.Restore, k kind, r ports.Record) (err error) {
	switch k {
	case aCommand:
		r.Data, err = restored(r, rule.Command)
	case aDeployment:
		r.Data, err = restored(r, rule.Deployment)
	case aWatch:
		r.Data, err = restored(r, rule.Watch)
	case anAccessKey:
		r.Data, err = restored(r, rule.AccessKey)
	case aVolume:
		r.Data, err = restored(r, rule.Volume)
	case anAddress:
		r.Data, err = restored(r, rule.Address)
	case anInstance:
		r.Data, err = restored(r, func(i lifecycle.Instance) lifecycle.Instance {
			step := rule.Instance(i)
			if i = step.Instance; i.Status != lifecycle.Deleted {
				tx.put(rowKey(i.StackID, i.Hostname), 0, i.Row())
				tx.index(lifecycle.Instance{}, i)
				tx.addHistory(step)
			}
			return i
		})
	}
	tx.write(ports.Write{Key: r.Key, Data: r.Data})
	return err
}

func restored[T any](r ports.Record, rule func(T) T) ([]byte, error) {
	return rewrite(r, func(record *T) error {
		*record = rule(*record)
		return nil
	})
}

// FinishRestore opens the installation.
func (db DB) FinishRestore(ctx context.Context, r Restore) error {
	if !r.Finished {
		if err := db.addWatches(ctx, r); err != nil {
			return err
		}
		// Backups from before the restore were of an empty installation.
		if err := db.ChangeBackups(ctx, func(b *Backups) { b.LastAt = time.Time{} }); err != nil {
			return err
		}
	}
	r.Finished = true
	var tx Tx
	tx.put(restoreKey, r.Version, r)
	return db.Commit(ctx, &tx)
}

// addWatches gives a Watch to each stack that was backed up before the first look at it, since that is what remembers the restore.
func (db DB) addWatches(ctx context.Context, r Restore) error {
	ids, _, err := db.StackIDs(ctx, Page{})
	if err != nil {
		return err
	}
	watches, err := Each(ids, func(id string) (lifecycle.Watch, error) { return db.Watch(ctx, id) })
	if err != nil {
		return err
	}
	var tx Tx
	for n, w := range watches {
		if w.Version == 0 {
			tx.PutWatch(ids[n], r.Watch(w))
		}
	}
	return db.commitDuring(ctx, r, tx.writes)
}

// notWhileRestoring makes a restore's records look absent.
func (db DB) notWhileRestoring(ctx context.Context) error {
	err := db.Whole(ctx)
	if errors.Is(err, ErrRestoring) {
		return ports.ErrNotFound
	}
	return err
}
