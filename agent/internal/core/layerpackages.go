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
	var names []string
	for _, layer := range stackdata.LayersOf(h.Run, h.Run.Self) {
		for _, name := range layer.Packages {
			if !packageName.MatchString(name) {
				return nil, fmt.Errorf("the layer %s lists %.80q, which is not a package's name", layer.Shortname, name)
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return installMissing(ctx, h, names), nil
}
