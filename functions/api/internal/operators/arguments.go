package operators

import (
	"cmp"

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
