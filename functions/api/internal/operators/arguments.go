package operators

import (
	"cmp"
	"errors"
	"slices"

	"muster/functions/api/internal/refuse"
	"muster/shared/operator"
	"muster/shared/records"
)

// maxIDs limits the IDs or names that one Describe request may list.
const maxIDs = 100

// pageOf turns a request's paging into the store's. No page holds more than most entries.
func pageOf(p operator.Page, most int) (records.Page, error) {
	if p.MaxResults < 0 {
		return records.Page{}, refuse.Invalid("MaxResults is %d; give a positive number, or leave it out", p.MaxResults)
	}
	return records.Page{After: p.NextToken, Limit: min(cmp.Or(p.MaxResults, most), most)}, nil
}

// oneOf refuses a request that does not give exactly one of the named fields.
func oneOf(names string, given ...bool) error {
	count := 0
	for _, yes := range given {
		if yes {
			count++
		}
	}
	if count != 1 {
		return refuse.Invalid("give exactly one of %s", names)
	}
	return nil
}

func fewIDs(field string, ids []string) error {
	if len(ids) > maxIDs {
		return refuse.Invalid("%s has %d entries; ask for at most %d at a time", field, len(ids), maxIDs)
	}
	return nil
}

// eachLeft is records.Each for IDs that may have come from a list. Those that have expired since are left out.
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
