package engine

import (
	"context"
	"encoding/json"

	"muster/agent/internal/engine/provider"
	"muster/agent/internal/search"
)

// stackData is what recipes have asked for so far.
type stackData struct {
	bags    map[string]bag
	indexes map[string]*search.Index
	nodes   []search.Document
	folders folders
}

func newStackData() stackData {
	return stackData{bags: map[string]bag{}, indexes: map[string]*search.Index{}}
}

type searching struct {
	// Index is "node", a bag's name, or any name for Documents.
	Index string `json:"index"`
	Query string `json:"query"`
	// Documents, unless null, are what the index holds from now on, in place of what the run was given.
	Documents []json.RawMessage `json:"documents"`
}

// search returns the places of the documents that match.
func (r *run) search(_ context.Context, s searching) (_ any, err error) {
	query, err := search.Parse(s.Query)
	if err != nil {
		return nil, err
	}
	if s.Documents != nil || r.data.indexes[s.Index] == nil {
		var documents []search.Document
		switch {
		case s.Documents != nil:
			for _, text := range s.Documents {
				documents = append(documents, search.Document{Head: text})
			}
		case s.Index == "node":
			if r.data.nodes, err = r.options.Nodes(); err != nil {
				return nil, err
			}
			documents = r.data.nodes
		default:
			b := r.bag(s.Index)
			for _, id := range b.ids {
				documents = append(documents, search.Document{Head: b.items[id]})
			}
		}
		r.data.indexes[s.Index] = search.NewIndex(documents)
	}
	return r.data.indexes[s.Index].Find(query), nil
}

// nodes takes places that a search has returned. Each node is its head, what it saved, and whether those have bytes to restore.
func (r *run) nodes(_ context.Context, places []int) (any, error) {
	nodes := make([][3]any, len(places))
	for n, place := range places {
		d := r.data.nodes[place]
		nodes[n] = [3]any{d.Head, json.RawMessage(d.Text), provider.HasRawBytes(d.Text)}
	}
	return nodes, nil
}
