package records

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
)

// OpenApp reads a definition, with its secrets in the clear.
func (db DB) OpenApp(ctx context.Context, sha string, keys ports.Secrets) (operator.App, error) {
	stored, err := db.App(ctx, sha)
	app := stored.Shown
	if err != nil || stored.Sealed == nil {
		return app, err
	}
	plain, err := keys.Open(ctx, app.StackId, stored.Sealed)
	var secrets map[string]string
	if err == nil {
		err = json.Unmarshal(plain, &secrets)
	}
	if err != nil {
		return app, fmt.Errorf("opening the secrets of the app %s: %w", app.Shortname, err)
	}
	for place, value := range app.Secrets() {
		*value = secrets[place]
	}
	return app, nil
}

// SealApp stores a definition, and returns the stack's entry for it.
func (db DB) SealApp(ctx context.Context, app operator.App, keys ports.Secrets) (entry lifecycle.App, err error) {
	app.Environment = slices.Clone(app.Environment)
	secrets := map[string]string{}
	for place, value := range app.Secrets() {
		if *value != "" {
			secrets[place], *value = *value, operator.Filtered
		}
	}
	stored := App{Shown: app}
	if len(secrets) > 0 {
		plain, _ := json.Marshal(secrets) // strings cannot fail
		if stored.Sealed, err = keys.Seal(ctx, app.StackId, plain); err != nil {
			return entry, fmt.Errorf("sealing the secrets of the app %s: %w", app.Shortname, err)
		}
	}
	sha, err := db.PutApp(ctx, stored)
	return lifecycle.App{ID: app.AppId, Shortname: app.Shortname, SHA256: sha}, err
}
