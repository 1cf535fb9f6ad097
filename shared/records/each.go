package records

import (
	"cmp"

	"golang.org/x/sync/errgroup"
)

// Each maps items in order, a few at a time, since every read may be a round trip.
// The result is never nil, and the error is that of the first item that failed.
func Each[In, Out any](items []In, read func(In) (Out, error)) ([]Out, error) {
	results, errs := make([]Out, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(16)
	for n, item := range items {
		group.Go(func() error {
			results[n], errs[n] = read(item)
			return nil
		})
	}
	return results, cmp.Or(append(errs, group.Wait())...)
}
