package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"muster/shared/operator"
	"muster/shared/records"
)

func decodeStrictly(body []byte, request any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(request)
	var mistyped *json.UnmarshalTypeError
	switch {
	case err == nil && decoder.More():
		return invalid("the request has more after its JSON object")
	case err == nil:
		return nil
	case errors.As(err, new(*operator.Error)):
		return err
	case errors.As(err, &mistyped):
		return invalid("%s cannot be a JSON %s", cmp.Or(mistyped.Field, "the request"), mistyped.Value)
	}
	if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return invalid("Muster does not support the field %.80s in this operation", field)
	}
	return invalid("the request is not valid JSON: %v", err)
}

// maxIDs limits the IDs or names that one Describe request may list.
const maxIDs = 100

// pageOf turns a request's paging into the store's. No page holds more than most entries.
func pageOf(p operator.Page, most int) (records.Page, error) {
	if p.MaxResults < 0 {
		return records.Page{}, invalid("MaxResults is %d; give a positive number, or leave it out", p.MaxResults)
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
		return invalid("give exactly one of %s", names)
	}
	return nil
}

func fewIDs(field string, ids []string) error {
	if len(ids) > maxIDs {
		return invalid("%s has %d entries; ask for at most %d at a time", field, len(ids), maxIDs)
	}
	return nil
}
