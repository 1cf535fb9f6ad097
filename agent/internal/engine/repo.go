package engine

import (
	"context"
	"maps"
	"slices"

	"muster/shared/protocol"
)

// published is all of the stack's chef-repo but its items.
func (r *run) published(context.Context, struct{}) (any, error) {
	repo := r.options.Repo
	bags := slices.AppendSeq(slices.Collect(maps.Keys(repo.DataBags)), maps.Keys(r.options.Bags))
	return map[string]any{"role": repo.Roles, "environment": repo.Environments, "bags": bags, "nodes": r.options.Nodes != nil}, nil
}

// bag is a data bag that the run was given, with its ids in order.
type bag struct {
	ids   []string
	items map[string]any
}

func (r *run) bag(name string) bag {
	b, made := r.data.bags[name]
	if made {
		return b
	}
	b.items = map[string]any{}
	for id, item := range r.options.Repo.DataBags[name] {
		b.items[id] = item
	}
	if more := r.options.Bags[name]; more != nil {
		maps.Copy(b.items, more())
	}
	b.ids = slices.AppendSeq([]string{}, maps.Keys(b.items))
	slices.Sort(b.ids)
	r.data.bags[name] = b
	return b
}

func (r *run) bagIDs(_ context.Context, name string) (any, error) { return r.bag(name).ids, nil }

// bagItems takes a bag's name and then some ids. It gives null for an item that is not there.
func (r *run) bagItems(_ context.Context, names []string) (any, error) {
	b, items := r.bag(names[0]), []any{}
	for _, id := range names[1:] {
		items = append(items, b.items[id])
	}
	return items, nil
}

// conceal takes a decrypted item, with its key.
func (r *run) conceal(_ context.Context, item map[string]any) (any, error) {
	if r.options.Conceal != nil {
		r.options.Conceal(protocol.SecretsOfItem(item))
	}
	return nil, nil
}
