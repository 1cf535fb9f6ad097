package operators

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"muster/functions/api/internal/refuse"
	"muster/shared/operator"
	"muster/shared/records"
)

func (c call) beginBackup(ctx context.Context, _ operator.Empty) (result operator.BeginBackupResult, err error) {
	result.TakenAt = operator.Time{Time: c.Now()}
	result.BackupId, err = c.DB.BeginSnapshot(ctx)
	return result, err
}

var backupID = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

var errBackupID = refuse.Invalid("the BackupId is not one that BeginBackup gave")

func (c call) endBackup(ctx context.Context, r operator.EndBackupRequest) (result operator.EndBackupResult, err error) {
	if !backupID.MatchString(r.BackupId) {
		return result, errBackupID
	}
	result.More, err = c.DB.EndSnapshot(ctx, r.BackupId)
	return result, err
}

func (c call) recordBackup(ctx context.Context, r operator.RecordBackupRequest) (none operator.Empty, _ error) {
	now := c.Now()
	if r.TakenAt.IsZero() || r.TakenAt.After(now.Add(time.Minute)) {
		return none, refuse.Invalid("give the TakenAt that BeginBackup gave")
	}
	return none, c.DB.ChangeBackups(ctx, func(b *records.Backups) {
		if r.TakenAt.After(b.LastAt) || b.LastAt.After(now) { // the clock may have been set back
			b.LastAt = r.TakenAt.Time
		}
	})
}

func (c call) describeBackups(ctx context.Context) (*operator.Backups, error) {
	b, err := c.DB.Backups(ctx)
	if err != nil {
		return nil, err
	}
	return &operator.Backups{
		LastAt: operator.Time{Time: b.LastAt}, EverySeconds: int(b.Every.Seconds()), DueAt: operator.Time{Time: b.DueAt}, Overdue: b.Overdue(c.Now()), Problem: b.Problem,
	}, nil
}

func (c call) exportRecords(ctx context.Context, r operator.ExportRequest) (operator.ExportRecordsResult, error) {
	if r.BackupId != "" && !backupID.MatchString(r.BackupId) {
		return operator.ExportRecordsResult{}, errBackupID
	}
	if !r.DigestOnly {
		slog.InfoContext(ctx, "exporting records, with their secrets", "by", c.by)
	}
	result, err := c.DB.ExportRecords(ctx, r, c.Secrets.Open)
	result.Source.Origin = c.Origin
	return result, err
}

func (c call) exportBlobs(ctx context.Context, r operator.ExportRequest) (operator.ExportBlobsResult, error) {
	if r.DigestOnly || r.BackupId != "" {
		return operator.ExportBlobsResult{}, refuse.Invalid("DigestOnly and BackupId go with ExportRecords")
	}
	slog.InfoContext(ctx, "exporting blobs, with their secrets", "by", c.by)
	return c.DB.ExportBlobs(ctx, r.NextToken, c.Secrets.Open)
}

func (c call) beginRestore(ctx context.Context, r operator.BeginRestoreRequest) (result operator.BeginRestoreResult, err error) {
	elsewhere := c.Origin == "" || c.Origin != r.Origin
	switch {
	case r.RecordFormat < 1:
		return result, refuse.Invalid("give the backup's RecordFormat")
	case elsewhere && r.Machines > 0 && !r.LeaveMachines:
		names := strings.Join(r.MachineNames, ", ")
		if rest := r.Machines - len(r.MachineNames); rest > 0 {
			names += fmt.Sprintf(" and %d more", rest)
		}
		return result, refuse.Invalid("the backup has launched instances whose machines this installation cannot take over: %.2000s; "+
			"pass --leave-machines to restore them as stopped, and end their machines yourself", names)
	}
	restore, err := c.DB.BeginRestore(ctx, r.RecordFormat, elsewhere, c.Now())
	if err == nil {
		slog.InfoContext(ctx, "a restore begins", "by", c.by)
	}
	return operator.BeginRestoreResult{RestoreId: restore.Era, Elsewhere: elsewhere, CaFingerprint: c.CAFingerprint}, err
}

// restoreStep makes a handler of a step of the restore that the request names.
func restoreStep(step func(call, context.Context, records.Restore, operator.RestoreRequest, *operator.RestoreResult) error) func(call, context.Context, operator.RestoreRequest) (operator.RestoreResult, error) {
	return func(c call, ctx context.Context, r operator.RestoreRequest) (result operator.RestoreResult, err error) {
		restore, err := c.DB.Restore(ctx, r.RestoreId)
		if err == nil {
			err = step(c, ctx, restore, r, &result)
		}
		return result, err
	}
}

func (c call) clearRecords(ctx context.Context, restore records.Restore, r operator.RestoreRequest, result *operator.RestoreResult) (err error) {
	result.NextToken, err = c.DB.Clear(ctx, restore, r.NextToken)
	return err
}

func (c call) importBlobs(ctx context.Context, restore records.Restore, r operator.RestoreRequest, result *operator.RestoreResult) (err error) {
	switch {
	case restore.Finished:
		return refuse.Invalid("this restore has finished")
	case len(r.Blobs) > operator.MaxBackupBlobs:
		return refuse.Invalid("the request has %d blobs; the limit is %d", len(r.Blobs), operator.MaxBackupBlobs)
	}
	result.Blobs, err = records.Each(r.Blobs, func(blob operator.BackupBlob) (operator.BackupBlob, error) {
		return c.DB.ImportBlob(ctx, blob, c.Secrets.Seal)
	})
	return err
}

func (c call) importRecords(ctx context.Context, restore records.Restore, r operator.RestoreRequest, _ *operator.RestoreResult) error {
	return c.DB.ImportRecords(ctx, restore, r.Records, c.Secrets.Seal)
}

func (c call) finishRestore(ctx context.Context, restore records.Restore, _ operator.RestoreRequest, _ *operator.RestoreResult) error {
	return c.DB.FinishRestore(ctx, restore)
}
