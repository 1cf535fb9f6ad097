package lifecycle

import (
	"context"
	"errors"
	"log/slog"

	rules "muster/shared/lifecycle"
	"muster/shared/records"
)

// makeRequests makes a sweep's requests, which the Watch has already counted. One failure does not stop the rest.
func (h Handler) makeRequests(ctx context.Context, requests []rules.AutoRequest) (errs error) {
	for _, request := range requests {
		err := records.Retry(ctx, func() error {
			i, err := h.DB.Instance(ctx, request.InstanceID)
			if err != nil {
				return err
			}
			step, err := request.Make(i, h.Now())
			if err != nil {
				return err
			}
			var tx records.Tx
			tx.Step(i, step)
			return h.DB.Commit(ctx, &tx)
		})
		if _, refused := errors.AsType[rules.Refusal](err); refused {
			slog.WarnContext(ctx, "an instance cannot be healed or scaled", "instance_id", request.InstanceID, "cause", request.Cause, "error", err)
		} else {
			errs = errors.Join(errs, err)
		}
	}
	return errs
}
