package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"muster/shared/client"
	"muster/shared/operator"
	"muster/shared/records"
)

// longest keeps a backup within the day for which retention spares a blob that has lost its last name.
const longest = 12 * time.Hour

// ErrBusy says that another try may succeed.
var ErrBusy = errors.New("the backup could not get a snapshot of the records")

// Save replaces the file at path with a backup that it has read back and checked, or leaves it as it was.
//
// The records come from a snapshot. Blobs never change, and are stored before any record names them, so they can follow.
func Save(ctx context.Context, api *client.Client, path, passphrase string) (m Manifest, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, longest, fmt.Errorf("the backup took over %s; make it nearer to the server", longest))
	defer cancel()
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return m, fmt.Errorf("%s is not a regular file; name one to write", path)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return m, fmt.Errorf("writing %s: %w", path, err)
	}
	defer file.Cleanup() //nolint:errcheck // the failure that matters is the one returned
	w, err := saveRecords(ctx, api, file, passphrase, &m)
	if err != nil {
		return m, err
	}
	if m.Blobs, m.LeftOut, err = saveBlobs(ctx, api, w); err != nil {
		return m, err
	}
	if err := errors.Join(w.addJSON(manifestName, m), w.close()); err != nil {
		return m, err
	}
	if err := w.readBack(ctx, file.File); err != nil {
		return m, err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return m, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return m, err
	}
	return m, errors.Join(folder.Sync(), folder.Close())
}

func (w *writer) addJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.add(name, client.Digest(data), int64(len(data)), bytes.NewReader(data))
}

// endingTime is how long a backup waits for its snapshot to be deleted. The server sees to whatever is left.
const endingTime = 20 * time.Second

// saveRecords begins the file, and fills in what the manifest says of the records.
func saveRecords(ctx context.Context, api *client.Client, to io.Writer, passphrase string, m *Manifest) (*writer, error) {
	begun, err := api.BeginBackup(ctx)
	if client.IsRefusal(err, operator.UnknownOperationException) {
		return nil, errors.New("the server is of an older release, which this muster cannot back up; " +
			"run `muster backup` with the muster of the server's release, whose file this one can restore")
	}
	if err != nil {
		return nil, err
	}
	if begun.BackupId == "" {
		return nil, fmt.Errorf("%w: another backup is reading them, or was killed in the last two minutes", ErrBusy)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endingTime)
		defer cancel()
		_ = api.EndBackup(ctx, operator.EndBackupRequest{BackupId: begun.BackupId})
	}()
	m.TakenAt = begun.TakenAt.UTC().Truncate(time.Second)
	// The slow hash comes here so that commits which began before the snapshot have time to land.
	w, err := newWriter(to, passphrase)
	if err != nil {
		return nil, err
	}
	var tally records.Tally
	err = scanRecords(ctx, api, operator.ExportRequest{BackupId: begun.BackupId}, func(page operator.ExportRecordsResult) error {
		m.RecordFormat, m.Origin = page.Source.RecordFormat, page.Source.Origin
		m.Machines, m.Enrolled = append(m.Machines, page.Source.Machines...), append(m.Enrolled, page.Source.Enrolled...)
		fresh := tally.Add(page)
		if len(fresh) == 0 {
			return nil
		}
		m.Records += len(fresh)
		return w.addJSON(fmt.Sprintf("%s%d.json", recordsPrefix, m.Records), fresh)
	})
	if err != nil {
		return nil, err
	}
	err = scanRecords(ctx, api, operator.ExportRequest{BackupId: begun.BackupId, DigestOnly: true}, func(page operator.ExportRecordsResult) error {
		tally.Confirm(page)
		return nil
	})
	if err == nil && !tally.Agrees() {
		err = fmt.Errorf("%w: a slow write overlapped it, or it expired", ErrBusy)
	}
	return w, err
}

func scanRecords(ctx context.Context, api *client.Client, request operator.ExportRequest, take func(operator.ExportRecordsResult) error) error {
	for {
		page, err := api.ExportRecords(ctx, request)
		if err == nil {
			err = take(page)
		}
		if request.NextToken = page.NextToken; err != nil || page.NextToken == "" {
			return err
		}
	}
}

// saveBlobs leaves out a log or report that is damaged, since nothing needs it and nothing can mend it.
func saveBlobs(ctx context.Context, api *client.Client, w *writer) (count int, leftOut []string, err error) {
	spool, err := newSpool()
	if err != nil {
		return 0, nil, err
	}
	defer spool.Close()
	gone := map[string]bool{}
	for request := (operator.ExportRequest{}); ; {
		page, err := api.ExportBlobs(ctx, request)
		if err != nil {
			return count, leftOut, err
		}
		digests, err := fetch(ctx, api, page.Blobs, spool)
		if err != nil {
			return count, leftOut, err
		}
		// Retention deletes only blobs that the snapshot does not need, and the page will then no longer list them.
		if slices.Contains(digests, notFound) {
			for n, blob := range page.Blobs {
				if digests[n] == notFound && gone[blob.Key] {
					return count, leftOut, fmt.Errorf("the server lists the blob %s, but does not serve it; run `muster doctor`", blob.Key)
				}
				if digests[n] == notFound {
					gone[blob.Key] = true
				}
			}
			continue
		}
		offset := int64(0)
		for n, blob := range page.Blobs {
			switch {
			case blob.Content != nil:
				count, err = count+1, w.addJSON(openedPrefix+blob.Key, blob)
			case blob.Sha256 != "" && digests[n] != blob.Sha256:
				if leftOut = append(leftOut, blob.Key); !records.IsRunKey(blob.Key) {
					err = fmt.Errorf("the server's blob %s does not match its SHA-256; `muster doctor` says how to mend one that a stack needs, and any other can be removed", blob.Key)
				}
			default:
				count, err = count+1, w.add(blobPrefix+blob.Key, digests[n], blob.Size, io.NewSectionReader(spool, offset, blob.Size))
			}
			if offset += blob.Size; err != nil {
				return count, leftOut, err
			}
		}
		if request.NextToken = page.NextToken; page.NextToken == "" {
			return count, leftOut, nil
		}
	}
}

// notFound takes the place of the digest of a blob that was listed, and then not there.
const notFound = "not found"

// fetch lays blobs end to end in the spool, and returns their digests.
func fetch(ctx context.Context, api *client.Client, blobs []operator.BackupBlob, spool *os.File) ([]string, error) {
	digests, end := make([]string, len(blobs)), int64(0)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfersAtOnce)
	for n, blob := range blobs {
		offset := end
		if end += blob.Size; blob.Content != nil {
			continue
		}
		group.Go(func() (err error) {
			switch digests[n], err = api.FetchBlob(ctx, blob, spool, offset); {
			case errors.Is(err, client.ErrBlobGone):
				digests[n] = notFound
			case err != nil:
				return fmt.Errorf("fetching the blob %s: %w", blob.Key, err)
			}
			return nil
		})
	}
	return digests, group.Wait()
}
