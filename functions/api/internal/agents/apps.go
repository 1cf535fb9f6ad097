package agents

import (
	"cmp"
	"context"
	"slices"

	"muster/functions/api/internal/definition"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

const defaultHealthSeconds = 30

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
	if r := d.Rolling; r.HealthCheck != "" {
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
	apps, err := records.Each(entries, func(entry lifecycle.App) (operator.App, error) {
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
		for _, secret := range app.Secrets() {
			if *secret != "" {
				run.Secrets = append(run.Secrets, *secret)
			}
		}
	}
	return err
}

// presentRelease returns the app's pinned release. If a deploy is running and has already succeeded on this
// instance, it returns that deploy's release, since the deploy will not visit the instance again.
func (v visit) presentRelease(ctx context.Context, appID string) (lifecycle.Release, error) {
	queue, err := v.DB.DeploymentQueue(ctx, appID)
	if err != nil {
		return lifecycle.Release{}, err
	}
	pins, err := v.DB.Pins(ctx, appID)
	pinned, _ := pins.Pinned()
	running, ok := queue.First()
	if err != nil || !ok {
		return pinned, err
	}
	target, err := v.DB.Target(ctx, running, v.instance.ID)
	if err != nil || target.Status != lifecycle.Successful {
		return pinned, err
	}
	d, err := v.DB.Deployment(ctx, running)
	if !d.Deploys() {
		return pinned, err
	}
	return d.Release, err
}

// released returns an app's present definition, but with the source and revision of a release. If the app has moved
// to another URL since, the release brings its own credentials, so that none goes to the wrong server.
func (v visit) released(ctx context.Context, entry lifecycle.App, release lifecycle.Release) (operator.App, error) {
	app, err := v.DB.OpenApp(ctx, entry.SHA256, v.Secrets)
	if err != nil || release.Name() == "" {
		return app, err
	}
	if app.AppSource.Url != release.URL {
		then, err := v.DB.OpenApp(ctx, release.AppSHA256, v.Secrets)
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
	for _, s := range definition.DatabasesOf(app) {
		told.DataSources = append(told.DataSources, protocol.DataSource{Type: s.Type, ARN: s.Arn, Database: s.DatabaseName})
	}
	for _, variable := range app.Environment {
		told.Environment[variable.Key] = variable.Value
		told.EnvironmentOrder = append(told.EnvironmentOrder, variable.Key)
	}
	return told
}
