package stock

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// idsAtOnce is the most IDs that every Describe operation of the API takes. OpsWorks had no limit.
const idsAtOnce = 10

type object map[string]json.RawMessage

// joined answers a Describe operation whole, from as many calls as that takes.
func (d Door) joined(ctx context.Context, name string, body []byte) ([]byte, error) {
	request := object{}
	if len(bytes.TrimSpace(body)) > 0 && (json.Unmarshal(body, &request) != nil || request == nil) {
		return nil, invalid("the request is not a JSON object")
	}
	whole, lists := map[string]any{}, map[string][]json.RawMessage{}
	for _, part := range split(request) {
		for more := true; more; {
			page, err := d.page(ctx, name, part)
			if err != nil {
				return nil, err
			}
			part["NextToken"], more = page["NextToken"]
			delete(page, "NextToken")
			for field, value := range page {
				var items []json.RawMessage
				if whole[field] = value; json.Unmarshal(value, &items) == nil && items != nil {
					lists[field] = append(lists[field], items...)
					whole[field] = append([]json.RawMessage{}, lists[field]...)
				}
			}
		}
	}
	return json.Marshal(whole)
}

func (d Door) page(ctx context.Context, name string, request object) (page object, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	reply, err := d.API.Forward(ctx, name, body, "")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(reply, &page); err != nil {
		return nil, notMusters(name, err)
	}
	return page, nil
}

// split makes several requests of one that lists many IDs or ARNs.
func split(request object) (parts []object) {
	for field, value := range request {
		var ids []json.RawMessage
		if !strings.HasSuffix(field, "Ids") && !strings.HasSuffix(field, "Arns") || json.Unmarshal(value, &ids) != nil || len(ids) <= idsAtOnce {
			continue
		}
		for few := range slices.Chunk(ids, idsAtOnce) {
			part := maps.Clone(request)
			part[field], _ = json.Marshal(few) // they came from JSON
			parts = append(parts, part)
		}
		return parts
	}
	return []object{request}
}
