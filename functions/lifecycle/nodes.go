package lifecycle

import (
	"context"

	rules "muster/shared/lifecycle"
	"muster/shared/records"
)

// lostShares reports, by digest, which of the blobs that a Watch names are missing or damaged.
// All are made from other records, so the look stores them anew.
func (h Handler) lostShares(ctx context.Context, stackID string, w rules.Watch) (map[string]bool, error) {
	lost := map[string]bool{}
	for _, blob := range [][2]string{
		{w.RosterSHA256, records.RosterKey(stackID, w.RosterSHA256)}, {w.LatestSHA256, records.RosterKey(stackID, w.LatestSHA256)},
		{w.NodesSHA256, records.NodesKey(stackID, w.NodesSHA256)},
	} {
		sha, key := blob[0], blob[1]
		if _, checked := lost[sha]; checked || sha == "" {
			continue
		}
		intact, err := h.DB.Intact(ctx, key)
		if err != nil {
			return nil, err
		}
		lost[sha] = !intact
	}
	return lost, nil
}
