package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"muster/shared/client"
	"muster/shared/operator"
	"muster/shared/records"
)

// longest keeps a backup within the day for which retention spares a blob that has lost its last name.
const longest = 12 * time.Hour

// ErrBusy says that a record changed, or a blob went, while they were being read. Another try may succeed.
var ErrBusy = errors.New("the installation changed while it was being read")

// Save replaces the file at path with a backup, or leaves it as it was.
//
// A scan is no snapshot, so Save scans twice. If no record differs, in version or content, then
// all were as it has them in the moment between the scans. Blobs never change, and so can follow.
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
	w, err := newWriter(file, passphrase)
	if err != nil {
		return m, err
	}
	first, err := scanRecords(ctx, api, func(page operator.ExportRecordsResult) error {
		m.RecordFormat, m.Origin = page.Source.RecordFormat, page.Source.Origin
		m.Machines, m.Enrolled = append(m.Machines, page.Source.Machines...), append(m.Enrolled, page.Source.Enrolled...)
		if len(page.Records) == 0 {
			return nil
		}
		m.Records += len(page.Records)
		return w.addJSON(fmt.Sprintf("%s%d.json", recordsPrefix, m.Records), page.Records)
	})
	if err != nil {
		return m, err
	}
	m.TakenAt = time.Now().UTC().Truncate(time.Second)
	if second, err := scanRecords(ctx, api, nil); err != nil {
		return m, err
	} else if second != first {
		return m, ErrBusy
	}
	if m.Blobs, m.LeftOut, err = saveBlobs(ctx, api, w); err != nil {
		return m, err
	}
	if err := errors.Join(w.addJSON(manifestName, m), w.close()); err != nil {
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

// scanRecords returns the digest of a whole scan. Without take, it fetches nothing else.
func scanRecords(ctx context.Context, api *client.Client, take func(operator.ExportRecordsResult) error) (digest [sha256.Size]byte, err error) {
	for request := (operator.ExportRequest{DigestOnly: take == nil}); ; {
		page, err := api.ExportRecords(ctx, request)
		if err == nil && take != nil {
			err = take(page)
		}
		subtle.XORBytes(digest[:], digest[:], page.Digest)
		if request.NextToken = page.NextToken; err != nil || page.NextToken == "" {
			return digest, err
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
	for request := (operator.ExportRequest{}); ; {
		page, err := api.ExportBlobs(ctx, request)
		if err != nil {
			return count, leftOut, err
		}
		digests, err := fetch(ctx, api, page.Blobs, spool)
		if err != nil {
			return count, leftOut, err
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
			case errors.Is(err, client.ErrBlobGone): // if retention took it, the next try will not list it
				return fmt.Errorf("%w: the blob %s was listed, and then not found", ErrBusy, blob.Key)
			case err != nil:
				return fmt.Errorf("fetching the blob %s: %w", blob.Key, err)
			}
			return nil
		})
	}
	return digests, group.Wait()
}
