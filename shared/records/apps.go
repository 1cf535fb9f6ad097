package records

import (
	"context"
	"errors"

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

func pinsKey(appID string) ports.Key { return ports.Key{Partition: "app#" + appID, Sort: "pins"} }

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

// Pins reads what has been deployed of an app. It also leads to the app's stack.
func (db DB) Pins(ctx context.Context, appID string) (lifecycle.Pins, error) {
	pins, err := get[lifecycle.Pins](ctx, db, pinsKey(appID))
	if errors.Is(err, ports.ErrNotFound) {
		return db.pinsInLedger(ctx, appID)
	}
	return pins, err
}

// PutPins replaces an app's Pins.
func (tx *Tx) PutPins(appID string, p lifecycle.Pins) { tx.put(pinsKey(appID), p.Version, p) }

// createPins gives each new app of a stack its Pins.
func (tx *Tx) createPins(before, after lifecycle.Stack) {
	for _, app := range after.Apps {
		if _, old := before.App(app.ID); !old {
			tx.PutPins(app.ID, lifecycle.Pins{StackID: after.ID})
		}
	}
}

// AppDeploymentIDs lists an app's deployments, newest first.
func (db DB) AppDeploymentIDs(ctx context.Context, appID string, page Page) ([]string, string, error) {
	return list[string](ctx, db, ports.Query{Partition: appDeployments(appID), Descending: true}, page)
}
