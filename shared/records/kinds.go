package records

import (
	"encoding/json"
	"regexp"
	"strings"

	"muster/shared/ports"
)

// kind is what a record is, as its key tells. Backups and retention, which meet records without asking for them, go by it.
type kind string

// Those that are not named here need no special care.
const (
	aStack         kind = "stack/stack"
	aConfiguration kind = "stack/configuration"
	aWatch         kind = "stack/watch"
	aTurn          kind = "stack/turns"
	anInstance     kind = "instance/instance"
	aCommand       kind = "instance/command"
	aChange        kind = "instance/history"
	aDeployment    kind = "deployment/deployment"
	aTarget        kind = "deployment/target"
	aPreview       kind = "deployment/preview"
	aQueue         kind = "queue"
	thePins        kind = "app/pins"
	aLedger        kind = "app/ledger" // of format 1
	aRelease       kind = "agents/release"
	theCurrent     kind = "agents/current"
	aProfile       kind = "users/profile"
	aStackName     kind = stackNames
	aRow           kind = "rows"
	aContact       kind = "contacts"
	aFormer        kind = "former"
	aDeclaration   kind = "declared"
	aMachine       kind = "machine"
	aTicket        kind = "ticket"
	aDatabase      kind = "databases"
	aVolume        kind = "volumes"
	anAddress      kind = "addresses"
	aClaim         kind = "claim"
	anActivity     kind = "activity"
	aToken         kind = "tokens"
	anAccessKey    kind = "keys"
	aReceipt       kind = "receipts"
	aWithdrawal    kind = "withdrawals"
	// ofAlerts is a stack's Board, an Outbox, or the note of a deployment that has ended.
	ofAlerts kind = "alerts"
	// ofSnapshot is a copy that is kept for a backup.
	ofSnapshot kind = "snapshot"
	// housekeeping is the state of backups, of a restore and of retention.
	housekeeping kind = "installation"
)

// kindOf also returns the ID in the partition's name, if there is one.
func kindOf(key ports.Key) (k kind, owner string) {
	family, owner, _ := strings.Cut(key.Partition, "#")
	switch family {
	case "stack", "instance", "deployment", "app", "agents", "users":
		member, _, _ := strings.Cut(key.Sort, "#")
		return kind(family + "/" + member), owner
	}
	return kind(family), owner
}

// readable fails for a record that is damaged, or of a newer format.
func readable(r ports.Record) error {
	_, err := open[json.RawMessage](r)
	return err
}

var anyDigest = regexp.MustCompile(`[0-9a-f]{64}`)
