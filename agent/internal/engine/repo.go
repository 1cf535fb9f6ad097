package engine

import (
	"context"
	"maps"
	"slices"

	"muster/shared/protocol"
)

// published is all of the stack's chef-repo but its items, and the layers' run lists.
func (r *run) published(context.Context, struct{}) (any, error) {
	repo := r.options.Repo
	return map[string]any{
		"role": repo.Roles, "environment": repo.Environments, "bags": slices.Collect(maps.Keys(repo.DataBags)), "layers": r.options.LayerRunLists,
	}, nil
}

// bag is null for a bag that was not published.
func (r *run) bag(_ context.Context, name string) (any, error) {
	return r.options.Repo.DataBags[name], nil
}

func (r *run) bagItem(_ context.Context, name [2]string) (any, error) {
	return r.options.Repo.DataBags[name[0]][name[1]], nil
}

// conceal takes a decrypted item, with its key.
func (r *run) conceal(_ context.Context, item map[string]any) (any, error) {
	if r.options.Conceal != nil {
		r.options.Conceal(protocol.SecretsOfItem(item))
	}
	return nil, nil
}
