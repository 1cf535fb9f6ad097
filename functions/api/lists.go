package api

import (
	"cmp"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/shared/operator"
)

// each maps items in order, a few at a time, since every read may be a round trip.
// The result is never nil, and the error is that of the first item that failed.
func each[In, Out any](items []In, read func(In) (Out, error)) ([]Out, error) {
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

// eachLeft is each for IDs that may have come from a list. Those that have expired since are left out.
func eachLeft[Out any](listed bool, ids []string, read func(string) (Out, error)) ([]Out, error) {
	found, err := each(ids, func(id string) ([]Out, error) {
		one, err := read(id)
		if refusal, ok := errors.AsType[*operator.Error](err); listed && ok && refusal.Type == operator.ResourceNotFoundException {
			return nil, nil
		}
		return []Out{one}, err
	})
	return append([]Out{}, slices.Concat(found...)...), err
}

// orEmpty makes a list that is written as [] and not as null.
func orEmpty(list []string) []string {
	if list == nil {
		return []string{}
	}
	return list
}
