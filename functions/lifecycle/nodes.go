package lifecycle

import (
	"context"
	"encoding/json"

	rules "muster/shared/lifecycle"
	"muster/shared/records"
)

// shareNodes renews the saved nodes that peers search. It is part of the look that publishes a
// roster, so a wave of Configure sees what the Setups behind it saved.
func (h Handler) shareNodes(ctx context.Context, stackID string, w *rules.Watch, rows []rules.Row) (err error) {
	digests := map[string]string{}
	for _, row := range rows {
		if row.NodeSHA256 != "" {
			digests[row.Peer.ID] = row.NodeSHA256
		}
	}
	list, err := json.Marshal(digests)
	if err != nil || records.Digest(list) == w.NodesOf {
		return err
	}
	w.NodesOf = records.Digest(list)
	w.NodesSHA256, err = h.DB.ShareNodes(ctx, stackID, w.NodesSHA256, digests)
	return err
}
