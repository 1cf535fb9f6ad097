package lifecycle

import (
	"context"
	"encoding/json"
	"strings"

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

// shareNodes renews the saved nodes that peers search. It is part of the look that publishes a
// roster, so a wave of Configure sees what the Setups behind it saved.
func (h Handler) shareNodes(ctx context.Context, stackID string, w *rules.Watch, rows []rules.Row, lost bool) error {
	digests := map[string]string{}
	for _, row := range rows {
		if row.NodeSHA256 != "" {
			digests[row.Peer.ID] = row.NodeSHA256
		}
	}
	list, err := json.Marshal(digests)
	of := records.SharingRules + records.Digest(list)
	if err != nil || of == w.NodesOf && !lost {
		return err
	}
	if !strings.HasPrefix(w.NodesOf, records.SharingRules) {
		w.NodesSHA256 = ""
	}
	sha, whole, err := h.DB.ShareNodes(ctx, stackID, w.NodesSHA256, digests)
	if w.NodesSHA256, w.NodesOf = sha, of; !whole {
		w.NodesOf = records.SharingRules // the next look tries again, as a host mends its node without changing the digest
	}
	return err
}
