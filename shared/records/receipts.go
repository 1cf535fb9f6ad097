package records

import (
	"context"
	"encoding/json"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

// ReceiptLifetime is how long a receipt is kept at least. It is far beyond any SDK's last resend.
const ReceiptLifetime = time.Hour

// Receipt remembers a request that changes something, in case it is sent again.
type Receipt struct {
	lifecycle.Stored
	// Digest names the request.
	Digest string    `json:"digest"`
	At     time.Time `json:"at"`
	// Reply is empty until the request is known to have succeeded.
	Reply json.RawMessage `json:"reply,omitempty"`
}

func receiptKey(digest string) ports.Key { return ports.Key{Partition: "receipts", Sort: digest} }

// Receipt reads a request's receipt, which is the zero one if there is none.
func (db DB) Receipt(ctx context.Context, digest string) (Receipt, error) {
	return getOrZero[Receipt](ctx, db, receiptKey(digest))
}

// PutReceipt adds or replaces a receipt.
func (tx *Tx) PutReceipt(r Receipt) { tx.put(receiptKey(r.Digest), r.Version, r) }

// DeleteReceipt lets a request run again.
func (tx *Tx) DeleteReceipt(r Receipt) { tx.delete(receiptKey(r.Digest), r.Version) }

// PruneReceipts deletes the expired ones among the few receipts that follow a new one. Digests
// fall anywhere, so each new receipt clears another stretch, and old ones cannot pile up.
func (db DB) PruneReceipts(ctx context.Context, fresh Receipt) error {
	near, _, err := list[Receipt](ctx, db, ports.Query{Partition: receiptKey("").Partition}, Page{After: fresh.Digest, Limit: 20})
	if err != nil {
		return err
	}
	var tx Tx
	for _, r := range near {
		if fresh.At.Sub(r.At) > ReceiptLifetime {
			tx.DeleteReceipt(r)
		}
	}
	return db.Commit(ctx, &tx)
}
