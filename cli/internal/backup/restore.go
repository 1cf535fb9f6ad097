package backup

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"

	"muster/shared/client"
	"muster/shared/operator"
)

// A batch of blobs ends at one of these, or at operator.MaxBackupBlobs.
const (
	spoolBytes  = 32 << 20
	openedBytes = 1 << 20
)

// File is a backup that has been read to its end, and found whole.
type File struct {
	Manifest
	*reader
}

// Open checks a backup.
func Open(ctx context.Context, path, passphrase string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{}
	if f.reader, err = newReader(file, passphrase); err == nil {
		err = f.check(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

func (f *File) check(ctx context.Context) error {
	records, blobs := 0, 0
	err := f.walk(func(entry *tar.Header, content io.Reader) (err error) {
		hash := sha256.New()
		switch content = io.TeeReader(content, hash); {
		case strings.HasPrefix(entry.Name, recordsPrefix):
			var page []operator.BackupRecord
			err = decodeJSON(content, &page)
			records += len(page)
		case strings.HasPrefix(entry.Name, blobPrefix), strings.HasPrefix(entry.Name, openedPrefix):
			blobs++
		case entry.Name == manifestName:
			err = decodeJSON(content, &f.Manifest)
		default:
			err = fmt.Errorf("%s does not belong in it", entry.Name)
		}
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		if err == nil && hex.EncodeToString(hash.Sum(nil)) != entry.PAXRecords[digestField] {
			err = fmt.Errorf("%s does not match its SHA-256", entry.Name)
		}
		if err != nil {
			return f.damaged(err)
		}
		return context.Cause(ctx)
	})
	if err == nil && (f.RecordFormat == 0 || records != f.Records || blobs != f.Blobs) {
		return f.damaged(errors.New("its manifest is missing, or counts otherwise"))
	}
	return err
}

// Restore fills an empty installation. After a failure it can be called again.
func (f *File) Restore(ctx context.Context, api *client.Client, leaveMachines bool) (operator.BeginRestoreResult, error) {
	begun, err := api.BeginRestore(ctx, operator.BeginRestoreRequest{
		RecordFormat: f.RecordFormat, Origin: f.Origin, LeaveMachines: leaveMachines,
		Machines: len(f.Machines), MachineNames: f.Machines[:min(len(f.Machines), 10)],
	})
	if err != nil {
		return begun, err
	}
	r := &restore{api: api, id: begun.RestoreId, renamed: map[string]string{}}
	if err := r.run(ctx, f.reader); err != nil {
		return begun, fmt.Errorf("%w; the installation stays closed until `muster restore` is run again", err)
	}
	return begun, nil
}

type restore struct {
	api *client.Client
	id  string
	// renamed has the new digests of the blobs that were sealed anew.
	renamed map[string]string

	// The batch of blobs that is being gathered. Those without Content lie end to end in the spool.
	batch           []operator.BackupBlob
	spool           *os.File
	spooled, opened int64
}

func (r *restore) step(ctx context.Context, operation string, request operator.RestoreRequest) (operator.RestoreResult, error) {
	request.RestoreId = r.id
	return r.api.RestoreStep(ctx, operation, request)
}

func (r *restore) run(ctx context.Context, from *reader) (err error) {
	if r.spool, err = newSpool(); err != nil {
		return err
	}
	defer r.spool.Close()
	for cleared, more := (operator.RestoreResult{}), true; more; more = cleared.NextToken != "" {
		if cleared, err = r.step(ctx, "ClearRecords", operator.RestoreRequest{NextToken: cleared.NextToken}); err != nil {
			return err
		}
	}
	if err := from.walk(func(entry *tar.Header, content io.Reader) error { return r.addBlob(ctx, entry, content) }); err != nil {
		return err
	}
	if err := r.sendBlobs(ctx); err != nil {
		return err
	}
	if err := from.walk(func(entry *tar.Header, content io.Reader) error { return r.sendRecords(ctx, entry, content) }); err != nil {
		return err
	}
	_, err = r.step(ctx, "FinishRestore", operator.RestoreRequest{})
	return err
}

func (r *restore) addBlob(ctx context.Context, entry *tar.Header, content io.Reader) (err error) {
	var blob operator.BackupBlob
	switch key, plain := strings.CutPrefix(entry.Name, blobPrefix); {
	case plain:
		blob = operator.BackupBlob{Key: key, Size: entry.Size, Sha256: entry.PAXRecords[digestField]}
		_, err = io.Copy(io.NewOffsetWriter(r.spool, r.spooled), content)
		r.spooled += entry.Size
	case strings.HasPrefix(entry.Name, openedPrefix):
		err = decodeJSON(content, &blob)
		r.opened += entry.Size
	default:
		return nil
	}
	if r.batch = append(r.batch, blob); err != nil || len(r.batch) < operator.MaxBackupBlobs && r.spooled < spoolBytes && r.opened < openedBytes {
		return err
	}
	return r.sendBlobs(ctx)
}

func (r *restore) sendBlobs(ctx context.Context) error {
	batch, end := r.batch, int64(0)
	r.batch, r.spooled, r.opened = nil, 0, 0
	answer, err := r.step(ctx, "ImportBlobs", operator.RestoreRequest{Blobs: batch})
	if err != nil {
		return err
	}
	if len(answer.Blobs) != len(batch) {
		return fmt.Errorf("the server answered for %d of %d blobs", len(answer.Blobs), len(batch))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfersAtOnce)
	for n, blob := range answer.Blobs {
		if batch[n].Content != nil {
			r.renamed[batch[n].Sha256] = blob.Sha256
			continue
		}
		offset := end
		end += batch[n].Size
		group.Go(func() error {
			if err := r.api.PutBlob(ctx, blob, r.spool, offset); err != nil {
				return fmt.Errorf("storing the blob %s: %w", blob.Key, err)
			}
			return nil
		})
	}
	return group.Wait()
}

var quotedDigest = regexp.MustCompile(`"[0-9a-f]{64}"`)

// sendRecords sends a page as the export cut it, which fits a request.
func (r *restore) sendRecords(ctx context.Context, entry *tar.Header, content io.Reader) error {
	if !strings.HasPrefix(entry.Name, recordsPrefix) {
		return nil
	}
	var page []operator.BackupRecord
	if err := decodeJSON(content, &page); err != nil {
		return err
	}
	for n := range page {
		page[n].Data = quotedDigest.ReplaceAllFunc(page[n].Data, func(old []byte) []byte {
			if digest, ok := r.renamed[string(old[1:65])]; ok {
				return []byte(`"` + digest + `"`)
			}
			return old
		})
	}
	_, err := r.step(ctx, "ImportRecords", operator.RestoreRequest{Records: page})
	return err
}
