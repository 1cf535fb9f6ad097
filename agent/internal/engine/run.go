package engine

import (
	"context"
	"errors"
)

// Run converges the host. A failed run returns an error, and the same failure in Result.Report.
func Run(ctx context.Context, o Options) (Result, error) {
	return Result{}, errors.New("the recipe engine is not built yet")
}
