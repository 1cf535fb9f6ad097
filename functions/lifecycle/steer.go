package lifecycle

import (
	"context"
	"errors"
	"log/slog"

	rules "muster/shared/lifecycle"
	"muster/shared/records"
)

// steer makes a sweep's moves, which the Watch has already counted. One failure does not stop the rest.
func (h Handler) steer(ctx context.Context, moves []rules.Move) (errs error) {
	for _, move := range moves {
		err := records.Retry(ctx, func() error {
			i, err := h.DB.Instance(ctx, move.InstanceID)
			if err != nil {
				return err
			}
			step, err := move.Make(i, h.Now())
			if err != nil {
				return err
			}
			var tx records.Tx
			tx.Step(i, step)
			return h.DB.Commit(ctx, &tx)
		})
		if _, refused := errors.AsType[rules.Refusal](err); refused {
			slog.WarnContext(ctx, "an instance cannot be healed or scaled", "instance_id", move.InstanceID, "cause", move.Cause, "error", err)
		} else {
			errs = errors.Join(errs, err)
		}
	}
	return errs
}
