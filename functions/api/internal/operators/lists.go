package operators

import (
	"errors"
	"slices"

	"muster/shared/operator"
	"muster/shared/records"
)

// eachLeft is each for IDs that may have come from a list. Those that have expired since are left out.
func eachLeft[Out any](listed bool, ids []string, read func(string) (Out, error)) ([]Out, error) {
	found, err := records.Each(ids, func(id string) ([]Out, error) {
		found, err := read(id)
		if refusal, ok := errors.AsType[*operator.Error](err); listed && ok && refusal.Type == operator.ResourceNotFoundException {
			return nil, nil
		}
		return []Out{found}, err
	})
	return append([]Out{}, slices.Concat(found...)...), err
}
