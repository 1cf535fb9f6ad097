package engine

import "context"

// Later is an object within the JSON attributes that is costly to make. The JSON has an empty one in its place.
type Later struct {
	Path []string `json:"path"`
	// Value returns what encodes as the object.
	Value func() any `json:"-"`
}

// later takes a place in Options.Later.
func (r *run) later(_ context.Context, n int) (any, error) { return r.options.Later[n].Value(), nil }
