package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// tidyTime leaves the rest of a Lambda's time to the sweep's other work.
const tidyTime = 35 * time.Second

// Tidy does this minute's share of deleting what has expired. It is apart from Run, so that its faults hold up no deadline.
func (h Handler) Tidy(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, tidyTime)
	defer cancel()
	err := h.DB.Tidy(bounded, h.Now)
	if err == nil || errors.Is(err, context.DeadlineExceeded) && bounded.Err() != nil {
		return nil // the next sweep goes on from there
	}
	return fmt.Errorf("deleting what has expired: %w", err)
}
