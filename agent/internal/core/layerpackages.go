package core

import (
	"context"
	"fmt"
	"slices"

	"muster/agent/internal/stackdata"
)

// layerPackages installs the packages that the instance's layers list.
type layerPackages struct{}

func (layerPackages) check(ctx context.Context, h Host) ([]change, error) {
	var missing []string
	for _, layer := range stackdata.LayersOf(h.Run, h.Run.Self) {
		for _, name := range layer.Packages {
			if !packageName.MatchString(name) {
				return nil, fmt.Errorf("the layer %s lists %.80q, which is not a package's name", layer.Shortname, name)
			}
			if !slices.Contains(missing, name) && !installed(ctx, name) {
				missing = append(missing, name)
			}
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	return []change{install(ctx, h, missing)}, nil
}
