package api

import (
	"cmp"
	"context"
	"slices"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
)

// addApps tells a run of the stack's apps, each at its pinned release or at the one that the command deploys.
func (v visit) addApps(ctx context.Context, run *protocol.Run, s lifecycle.Stack, c lifecycle.Command) (err error) {
	if len(c.Recipes) == 0 {
		return nil
	}
	var d lifecycle.Deployment
	if c.AppID != "" {
		if d, err = v.DB.Deployment(ctx, c.DeploymentID); err != nil {
			return err
		}
	}
	if r := d.Release.Rolling; r.HealthCheck != "" {
		run.HealthCheck = &protocol.HealthCheck{
			Probe: r.HealthCheck, TimeoutSeconds: cmp.Or(r.HealthSeconds, defaultHealthSeconds),
			TimeoutSetting: "--health-timeout or apps." + d.AppName + ".deploy.health-timeout",
		}
	}
	entries := s.Apps
	if _, listed := s.App(c.AppID); c.AppID != "" && !listed {
		// A new app may have taken the deleted one's name, and recipes know apps by name.
		entries = slices.DeleteFunc(slices.Clone(entries), func(a lifecycle.App) bool { return a.Shortname == d.AppName })
		entries = append(entries, lifecycle.App{ID: c.AppID, SHA256: d.Release.AppSHA256})
	}
	apps, err := each(entries, func(entry lifecycle.App) (operator.App, error) {
		if entry.ID == c.AppID {
			return v.released(ctx, entry, d.Release)
		}
		release, err := v.presentRelease(ctx, entry.ID)
		if err != nil {
			return operator.App{}, err
		}
		return v.released(ctx, entry, release)
	})
	for _, app := range apps {
		told := appForRecipes(app)
		told.Chosen, told.Migrate = c.Type == protocol.Setup || app.AppId == c.AppID, c.Migrate && app.AppId == c.AppID
		run.Apps = append(run.Apps, told)
		for _, secret := range appSecrets(&app) {
			if *secret != "" {
				run.Secrets = append(run.Secrets, *secret)
			}
		}
	}
	return err
}

// presentRelease is the pinned one, unless a running deploy has passed this instance and so will not come back to it.
func (v visit) presentRelease(ctx context.Context, appID string) (lifecycle.Release, error) {
	ledger, err := v.DB.Ledger(ctx, appID)
	pinned, _ := ledger.Pinned()
	if err != nil || len(ledger.Queue) == 0 {
		return pinned, err
	}
	target, err := v.DB.Target(ctx, ledger.Queue[0], v.instance.ID)
	if err != nil || target.Status != lifecycle.Successful {
		return pinned, err
	}
	d, err := v.DB.Deployment(ctx, ledger.Queue[0])
	if !d.Deploys() {
		return pinned, err
	}
	return d.Release, err
}

// released is an app as it is now, with the code of a release. If the app has moved
// to another URL since, the release brings its own credentials, so that none goes to the wrong server.
func (v visit) released(ctx context.Context, entry lifecycle.App, release lifecycle.Release) (operator.App, error) {
	app, err := v.openApp(ctx, entry.SHA256)
	if err != nil || release.Name() == "" {
		return app, err
	}
	if app.AppSource.Url != release.URL {
		then, err := v.openApp(ctx, release.AppSHA256)
		if ports.IsLost(err) {
			// Holding up the command would also hold up the deploy that mends this. Only a checkout needs the credentials.
			then.AppSource = operator.Source{Type: app.AppSource.Type, Url: release.URL}
		} else if err != nil {
			return app, err
		}
		app.AppSource = then.AppSource
	}
	if app.AppSource.Url == release.URL {
		app.AppSource.Revision = release.Revision
	}
	return app, nil
}

func appForRecipes(app operator.App) protocol.App {
	source, ssl := app.AppSource, app.SslConfiguration
	told := protocol.App{
		ID: app.AppId, Name: app.Name, Shortname: app.Shortname, Type: app.Type, Domains: app.Domains, Attributes: app.Attributes,
		Source: protocol.AppSource{
			Type: source.Type, URL: source.Url, Revision: source.Revision, User: source.Username, Password: source.Password, SSHKey: source.SshKey,
		},
		SSL: app.EnableSsl, Certificate: ssl.Certificate, PrivateKey: ssl.PrivateKey, Chain: ssl.Chain, Environment: map[string]string{},
	}
	for _, s := range databasesOf(app) {
		told.DataSources = append(told.DataSources, protocol.DataSource{Type: s.Type, ARN: s.Arn, Database: s.DatabaseName})
	}
	for _, variable := range app.Environment {
		told.Environment[variable.Key] = variable.Value
		told.EnvironmentOrder = append(told.EnvironmentOrder, variable.Key)
	}
	return told
}
