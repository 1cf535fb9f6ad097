package records

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
)

// Crypt turns a stack's secret from its sealed form to the clear one, or back.
type Crypt func(ctx context.Context, stackID string, secret []byte) ([]byte, error)

// These keep a page, with a call to KMS for each of its secrets, well within a Lambda's time and reply.
const (
	recordsPerPage = 1000
	secretsPerPage = 100
	appsPerPage    = 10
	// blobBytesPerPage lets a slow link fetch a page before its URLs expire.
	blobBytesPerPage = 32 << 20
)

// travels reports whether a kind of record goes into backups. Rows and the ways from machines are made anew
// from their instances. A join token that came back would have forgotten its uses, or that it was revoked.
// A restore halts every preview, and repeats no alert.
func (k kind) travels() bool {
	switch k {
	case aContact, aRow, aMachine, aTicket, aToken, aReceipt, aWithdrawal, aPreview, theCurrent, ofAlerts, ofSnapshot, housekeeping:
		return false
	}
	return true
}

var errBadToken = lifecycle.Refusal("the NextToken is not one that this operation gave")

func cursorOf(key ports.Key) string {
	if key == (ports.Key{}) {
		return ""
	}
	return key.Partition + "\n" + key.Sort
}

func (db DB) scan(ctx context.Context, cursor string, limit int) ([]ports.Record, string, error) {
	partition, sort, _ := strings.Cut(cursor, "\n")
	if cursor != "" && (partition == "" || sort == "") {
		return nil, "", errBadToken
	}
	page, next, err := db.Store.Scan(ctx, ports.Key{Partition: partition, Sort: sort}, limit)
	return page, cursorOf(next), err
}

// ExportRecords returns a page of a backup, with its secrets opened. Without a BackupId, it has the records as they are now.
func (db DB) ExportRecords(ctx context.Context, r operator.ExportRequest, unseal Crypt) (result operator.ExportRecordsResult, err error) {
	s := snapshot{ID: r.BackupId}
	var page []ports.Record
	var next string
	if s.ID == "" {
		page, next, err = db.scan(ctx, r.NextToken, recordsPerPage)
	} else {
		page, next, err = s.scan(ctx, db, r.NextToken)
	}
	if err == nil {
		result, err = db.exportPage(ctx, r, page, next, unseal)
	}
	if err != nil || s.ID == "" {
		return result, err
	}
	sound, err := s.sound(ctx, db, result.NextToken == "")
	if !sound {
		return operator.ExportRecordsResult{Spoiled: true}, err
	}
	return result, err
}

func (db DB) exportPage(ctx context.Context, r operator.ExportRequest, page []ports.Record, next string, unseal Crypt) (operator.ExportRecordsResult, error) {
	result := operator.ExportRecordsResult{Digest: make([]byte, sha256.Size), NextToken: next, Source: operator.BackupSource{RecordFormat: format}}
	part := ""
	if strings.HasPrefix(r.NextToken, amongCopies) {
		part = amongCopies
	}
	opened := 0
	counting := func(ctx context.Context, stackID string, secret []byte) ([]byte, error) {
		opened++
		return unseal(ctx, stackID, secret)
	}
	for _, record := range page {
		k, _ := kindOf(record.Key)
		if !k.travels() || record.Data == nil {
			continue
		}
		sum, err := fingerprint(k, record)
		if err != nil {
			return result, err
		}
		subtle.XORBytes(result.Digest, result.Digest, sum[:])
		// Both scans of a snapshot must leave out the same records, so both open the secrets of a configuration.
		var data []byte
		if !r.DigestOnly || r.BackupId != "" && k == aConfiguration {
			data, err = recrypt(ctx, k, record, counting)
		}
		if k == aConfiguration && ports.IsLost(err) && db.replaced(ctx, record, snapshot{ID: r.BackupId}) {
			continue // the apply that mended its secrets made the next one; a rollback to this one says that it is gone
		}
		if err == nil && k == anInstance && !r.DigestOnly && part == "" {
			err = noteHost(&result.Source, record)
		}
		if err != nil {
			return result, err
		}
		if r.BackupId != "" {
			sum = sha256.Sum256(fmt.Appendf(nil, "%q %q %s", record.Partition, record.Sort, record.Data))
			result.Fingerprints = append(result.Fingerprints, sum[:fingerprintBytes]...)
		}
		if !r.DigestOnly {
			result.Records = append(result.Records, operator.BackupRecord{Partition: record.Partition, Sort: record.Sort, Data: data})
		}
		if opened >= secretsPerPage {
			result.NextToken = part + cursorOf(record.Key)
			break
		}
	}
	return result, nil
}

// fingerprint changes with every write of a record. Each sweep rewrites a Watch, so of that it covers only what other records depend on.
func fingerprint(k kind, r ports.Record) ([sha256.Size]byte, error) {
	err := readable(r)
	if k == aWatch && err == nil {
		var w lifecycle.Watch
		w, err = open[lifecycle.Watch](r)
		r.Version, r.Data = w.Number, encode([]any{w.RosterSHA256, w.CatchUps, w.UpkeepID})
	}
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %d %s", r.Partition, r.Sort, r.Version, r.Data)), err
}

func noteHost(source *operator.BackupSource, r ports.Record) error {
	i, err := open[lifecycle.Instance](r)
	switch {
	case i.Bound() && i.Launched.MachineID != "":
		source.Machines = append(source.Machines, i.Hostname+" ("+i.Launched.MachineID+")")
	case i.Bound():
		source.Machines = append(source.Machines, i.Hostname)
	case i.Status != lifecycle.Deleted && i.Enrolment.ActivationID+i.Enrolment.EC2ID != "":
		source.Enrolled = append(source.Enrolled, i.Hostname)
	}
	return err
}

// recrypt returns a record's data, with each of its secrets passed through crypt.
func recrypt(ctx context.Context, k kind, r ports.Record, crypt Crypt) ([]byte, error) {
	switch k {
	case aStack:
		return rewrite(r, func(s *lifecycle.Stack) error {
			sealed := []*[]byte{&s.CookbooksSource.SealedPassword, &s.CookbooksSource.SealedSSHKey}
			for n := range s.Notify {
				sealed = append(sealed, &s.Notify[n].Sealed)
			}
			return crypt.each(ctx, s.ID, sealed...)
		})
	case aConfiguration:
		return rewrite(r, func(c *lifecycle.Configuration) error { return crypt.configuration(ctx, c) })
	case anAccessKey:
		return rewrite(r, func(k *lifecycle.AccessKey) error { return crypt.each(ctx, k.ID, &k.SealedSecret) })
	case aDatabase:
		return rewrite(r, func(d *Database) error { return crypt.each(ctx, d.StackID, &d.SealedPassword) })
	case anInstance:
		return rewrite(r, func(i *lifecycle.Instance) error {
			if i.Launched == nil {
				return nil
			}
			return crypt.each(ctx, i.StackID, &i.Launched.Launch.Ticket.SealedToken)
		})
	}
	return r.Data, readable(r)
}

func rewrite[T any](r ports.Record, change func(*T) error) ([]byte, error) {
	record, err := open[T](r)
	if err != nil {
		return nil, err
	}
	if err := change(&record); err != nil {
		return nil, fmt.Errorf("the record %s/%s: %w", r.Partition, r.Sort, err)
	}
	return encode(record), nil
}

func (crypt Crypt) each(ctx context.Context, stackID string, secrets ...*[]byte) (err error) {
	for _, secret := range secrets {
		if len(*secret) > 0 {
			if *secret, err = crypt(ctx, stackID, *secret); err != nil {
				return err
			}
		}
	}
	return nil
}

// ExportBlobs returns a page of a backup. Apps' definitions come whole, with their secrets opened, and the rest by URL.
func (db DB) ExportBlobs(ctx context.Context, after string, unseal Crypt) (result operator.ExportBlobsResult, err error) {
	page, err := db.Blobs.Scan(ctx, "", after, operator.MaxBackupBlobs)
	if err != nil {
		return result, err
	}
	apps, size := 0, int64(0)
	for _, found := range page {
		blob := operator.BackupBlob{Key: found.Key, Size: found.Size, Sha256: anyDigest.FindString(found.Key)}
		if blob.Key == appKey(blob.Sha256) {
			apps++
			blob.Content, err = db.exportApp(ctx, blob.Sha256, unseal)
		} else {
			blob.Url, err = db.Blobs.DownloadURL(ctx, blob.Key)
		}
		if errors.Is(err, ports.ErrNotFound) { // retention took it after it was listed
			result.NextToken = blob.Key
			continue
		} else if err != nil {
			return result, err
		}
		if blob.Key == indexKey(blob.Sha256) { // which is named after its archive
			blob.Sha256 = ""
		}
		result.Blobs, result.NextToken = append(result.Blobs, blob), blob.Key
		if size += blob.Size; apps == appsPerPage || size >= blobBytesPerPage {
			break
		}
	}
	return result, nil
}

func (db DB) exportApp(ctx context.Context, sha string, unseal Crypt) (json.RawMessage, error) {
	app, err := db.App(ctx, sha)
	if err != nil {
		return nil, err
	}
	if err := unseal.each(ctx, app.Shown.StackId, &app.Sealed); err != nil {
		return nil, fmt.Errorf("the app %s: %w", app.Shown.Shortname, err)
	}
	return encode(app), nil
}
