package records

import (
	"context"
	"time"

	"muster/events"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
)

// App is an app's definition.
type App struct {
	// Shown has operator.Filtered in the place of each secret.
	Shown operator.App `json:"shown"`
	// Sealed has the secrets, if there are any.
	Sealed []byte `json:"sealed,omitempty"`
}

func appKey(sha string) string { return "apps/" + sha + ".json" }

func ledgerKey(appID string) ports.Key { return ports.Key{Partition: "app#" + appID, Sort: "ledger"} }

func appDeployments(appID string) string { return "app-deployments#" + appID }

// App reads an app's definition.
func (db DB) App(ctx context.Context, sha string) (App, error) {
	data, err := db.readChecked(ctx, appKey(sha), sha)
	if err != nil {
		return App{}, err
	}
	return decode[App]("the blob "+appKey(sha), data)
}

// PutApp stores an app's definition, and returns its digest.
func (db DB) PutApp(ctx context.Context, app App) (string, error) {
	data := encode(app)
	return Digest(data), db.PutBlob(ctx, appKey(Digest(data)), data)
}

// Ledger reads what has been deployed of an app. It also leads to the app's stack.
func (db DB) Ledger(ctx context.Context, appID string) (lifecycle.Ledger, error) {
	return get[lifecycle.Ledger](ctx, db, ledgerKey(appID))
}

// PutLedger replaces an app's Ledger.
func (tx *Tx) PutLedger(appID string, l lifecycle.Ledger) { tx.put(ledgerKey(appID), l.Version, l) }

// openLedgers gives each new app of a stack its Ledger.
func (tx *Tx) openLedgers(before, after lifecycle.Stack) {
	for _, app := range after.Apps {
		if _, old := before.App(app.ID); !old {
			tx.PutLedger(app.ID, lifecycle.Ledger{StackID: after.ID})
		}
	}
}

// AppDeploymentIDs lists an app's deployments, newest first.
func (db DB) AppDeploymentIDs(ctx context.Context, appID string, page Page) ([]string, string, error) {
	return list[string](ctx, db, ports.Query{Partition: appDeployments(appID), Descending: true}, page)
}

// ChangeDeployment stores a deployment that goes on running, and has the lifecycle function look at it.
func (tx *Tx) ChangeDeployment(d lifecycle.Deployment, now time.Time) {
	tx.put(deploymentKey(d.ID), d.Version, d)
	tx.Announce(lifecycle.Hint(events.Hint{StackID: d.StackID, DeploymentID: d.ID}, now))
}
