package operators

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"muster/functions/api/internal/refuse"
	"muster/shared/operator"
	"muster/shared/records"
)

func (c call) exportRecords(ctx context.Context, r operator.ExportRequest) (operator.ExportRecordsResult, error) {
	if !r.DigestOnly {
		slog.InfoContext(ctx, "exporting records, with their secrets", "by", c.by)
	}
	result, err := c.DB.ExportRecords(ctx, r, c.Secrets.Open)
	result.Source.Origin = c.Origin
	return result, err
}

func (c call) exportBlobs(ctx context.Context, r operator.ExportRequest) (operator.ExportBlobsResult, error) {
	if r.DigestOnly {
		return operator.ExportBlobsResult{}, refuse.Invalid("DigestOnly goes with ExportRecords")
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
