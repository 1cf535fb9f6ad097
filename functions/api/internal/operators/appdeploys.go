package operators

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/plan"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/shared/remote"
)

const (
	rollbackCommand = "rollback"
	// maxUndeploys limits the apps that one request deletes, since one commit must hold an Undeploy for each.
	maxUndeploys = 8
)

func aboutApp(name string) bool {
	return slices.Contains([]string{string(protocol.Deploy), string(protocol.Undeploy), rollbackCommand}, name) || slices.Contains(controls, name)
}

// deployApp completes a command that is about one app, and queues it behind the app's others.
func (c call) deployApp(ctx context.Context, s lifecycle.Stack, d lifecycle.Deployment, r operator.CreateDeploymentRequest) error {
	if d.Rollback = r.Command.Name == rollbackCommand; d.Rollback {
		d.Type = protocol.Deploy
	} else if slices.Contains(controls, r.Command.Name) {
		d.Type, d.Control = protocol.ExecuteRecipes, r.Command.Name
	}
	if err := definition.CheckAppDeployment(&d, r); err != nil {
		return err
	}
	queue, err := c.DB.DeploymentQueue(ctx, r.AppId)
	if err != nil {
		return err
	}
	app, err := c.app(ctx, r.AppId)
	if err != nil {
		return err
	}
	if app.stack.ID != s.ID {
		return refuse.Invalid("the app %s is not in the stack %s", app.Shortname, s.Name)
	}
	if err := queue.Room(app.Shortname); err != nil {
		return err
	}
	d.AppID, d.AppName, d.QueueID = app.ID, app.Shortname, app.ID
	rows, _, err := c.DB.Rows(ctx, s.ID, records.Page{})
	if err != nil {
		return err
	}
	if d.Control != "" {
		d.InstanceIDs, err = c.controlTargets(ctx, app, rows, &d, r)
	} else {
		d.InstanceIDs, d.LayerIDs, err = c.appTargets(ctx, app, rows, d, r)
	}
	if err != nil {
		return err
	}
	release, err := c.release(ctx, app, queue, d, r)
	if err != nil {
		return err
	}
	d.Release, d.Rolling = release.Release, release.Rolling
	if d.JSONSHA256, err = c.DB.PutCustomJSON(ctx, records.CustomJSON{d.ID: r.CustomJson}); err != nil {
		return err
	}
	if d.Rollback {
		app.pins.Strayed = plan.StillRunning(app.pins.Strayed, rows)
	}
	if err := c.didDeploy(ctx, d); err != nil {
		return err
	}
	var tx records.Tx
	tx.RequireStack(app.stack)
	tx.PutDeployment(d, d.CreatedAt)
	tx.PutDeploymentQueue(d.QueueID, queue.Enqueue(d))
	tx.PutPins(app.ID, app.pins)
	return c.commit(ctx, &tx)
}

// appTargets returns a deployment's instances in the order in which they deploy, and the layers that it is for.
func (c call) appTargets(ctx context.Context, app foundApp, rows []lifecycle.Row, d lifecycle.Deployment, r operator.CreateDeploymentRequest) (ids, layerIDs []string, err error) {
	stored, err := c.DB.App(ctx, app.SHA256)
	if err != nil {
		return nil, nil, err
	}
	config, err := c.DB.Configuration(ctx, app.stack)
	if err != nil {
		return nil, nil, err
	}
	deploy := plan.Deploy{Deployment: d, Stack: app.stack, Configuration: config, AppType: stored.Shown.Type, Pins: app.pins, Rows: rows}
	unnamed := len(r.InstanceIds)+len(r.LayerIds) == 0
	if unnamed {
		r.LayerIds = deploy.Layers()
	}
	chosen, err := c.targets(ctx, app.stack, d.Type, r)
	if err != nil {
		return nil, nil, err
	}
	if strayed := deploy.Strayed(); d.Rollback && unnamed && len(strayed) > 0 {
		return strayed, nil, nil
	}
	if ids, err = deploy.Order(chosen); !d.Deploys() {
		return ids, nil, err
	}
	return ids, r.LayerIds, err
}

// release works out which revision a deployment installs, and its batch settings.
func (c call) release(ctx context.Context, found foundApp, queue lifecycle.DeploymentQueue, d lifecycle.Deployment, r operator.CreateDeploymentRequest) (release lifecycle.Pin, err error) {
	if !d.Deploys() {
		return lifecycle.Pin{Release: leaving(found.App, found.pins)}, nil
	}
	app, err := c.DB.OpenApp(ctx, found.SHA256, c.Secrets)
	if err != nil {
		return release, err
	}
	var p definition.Problems
	source := app.AppSource
	release.Release = lifecycle.Release{URL: source.Url, Revision: cmp.Or(r.Revision, source.Revision), AppSHA256: found.SHA256}
	release.Rolling = p.OverlayRolling("", release.Rolling, app.Rolling)
	if d.Rollback {
		defaults := release.Rolling
		if release, err = found.pins.LastGood(app.Shortname, queue); err != nil {
			return release, err
		}
		release.Rolling = cmp.Or(release.Rolling, defaults)
	}
	release.Rolling = p.OverlayRolling("", release.Rolling, r.Rolling)
	if r.Rolling.HealthTimeoutSeconds > 0 && release.Rolling.HealthCheck == "" {
		p.Add("there is a health-timeout, but no health-check")
	}
	if r.Revision != "" && (source.Type == "archive" || source.Type == "s3") {
		p.Add("the source of %s is an archive, which has no revisions; change its url instead", app.Shortname)
	}
	if len(p) > 0 || d.Rollback || source.Type != "git" {
		return release, p.Err()
	}
	release.Revision, err = remote.Resolve(ctx, remote.Source{
		Type: source.Type, URL: source.Url, Revision: release.Revision, Username: source.Username, Password: source.Password, SSHKey: source.SshKey,
	})
	if err != nil {
		return release, refuse.Invalid("%s of %s: %v; if the control plane cannot reach the repository, give a whole commit as the revision", operator.Unresolved, app.Shortname, err)
	}
	return release, nil
}

// leaving returns the release that an Undeploy removes. It names the present definition, which outlives a deleted app.
func leaving(app lifecycle.App, pins lifecycle.Pins) lifecycle.Release {
	pinned, _ := pins.Pinned()
	return lifecycle.Release{URL: pinned.URL, Revision: pinned.Revision, AppSHA256: app.SHA256}
}

// undeployDeleted returns the writes that run Undeploy, on the online instances, for each app that after lacks.
func (c call) undeployDeleted(ctx context.Context, before, after lifecycle.Stack) (write func(*records.Tx), err error) {
	deleted := definition.DeletedApps(before, after)
	var ids []string
	if len(deleted) > 0 {
		rows, _, err := c.DB.Rows(ctx, before.ID, records.Page{})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if row.Peer.Status == string(lifecycle.Online) {
				ids = append(ids, row.Peer.ID)
			}
		}
	}
	switch {
	case len(ids) == 0:
		return func(*records.Tx) {}, nil
	case len(deleted) > maxUndeploys:
		return nil, refuse.Invalid("this deletes %d apps; delete at most %d at a time", len(deleted), maxUndeploys)
	}
	queues, err := records.Each(deleted, func(app lifecycle.App) (lifecycle.DeploymentQueue, error) { return c.DB.DeploymentQueue(ctx, app.ID) })
	if err != nil {
		return nil, err
	}
	pins, err := records.Each(deleted, func(app lifecycle.App) (lifecycle.Pins, error) { return c.DB.Pins(ctx, app.ID) })
	return func(tx *records.Tx) {
		for n, app := range deleted {
			d := lifecycle.Deployment{
				ID: uuid.NewString(), StackID: before.ID, QueueID: app.ID, Type: protocol.Undeploy, InstanceIDs: ids, Comment: "the app was deleted",
				AppID: app.ID, AppName: app.Shortname, Release: leaving(app, pins[n]), By: c.by, Status: lifecycle.DeploymentRunning, CreatedAt: c.Now(),
			}
			tx.PutDeployment(d, d.CreatedAt)
			tx.PutDeploymentQueue(d.QueueID, queues[n].Enqueue(d))
		}
	}, err
}

func (c call) cancelDeployment(ctx context.Context, r operator.CancelDeploymentRequest) (none operator.Empty, err error) {
	d, err := c.DB.Deployment(ctx, r.DeploymentId)
	if err != nil {
		return none, missing(err, "deployment", r.DeploymentId)
	}
	if d, err = lifecycle.Cancel(d, c.by); err != nil {
		return none, err
	}
	c.did(d.StackID, "cancelled a deployment of %s", d.AppName).DeploymentID = d.ID
	var tx records.Tx
	tx.ChangeDeployment(d, c.Now())
	return none, c.commit(ctx, &tx)
}

// describeRoll fills in the fields of the reply that only an app's deployment has.
func (c call) describeRoll(ctx context.Context, d lifecycle.Deployment, described *operator.Deployment) error {
	described.AppId, described.AppShortname, described.Revision, described.Halted = d.AppID, d.AppName, d.Release.Name(), d.Halted
	if d.Rollback {
		described.Command.Name = rollbackCommand
	} else if d.Control != "" {
		described.Command = operator.DeploymentCommand{Name: d.Control}
	}
	if d.Migrate {
		described.Command.Args = map[string][]string{"migrate": {"true"}}
	}
	if r := d.Rolling; d.Deploys() {
		described.Rolling = operator.Rolling{MaxFailures: &r.MaxFailures, HealthCheck: r.HealthCheck, HealthTimeoutSeconds: r.HealthSeconds}
		if r.Batch > 0 {
			described.Rolling.Batch = fmt.Sprint(r.Batch)
		}
		if r.Percent {
			described.Rolling.Batch += "%"
		}
	}
	for _, batch := range d.Batches() {
		described.BatchSizes = append(described.BatchSizes, len(batch))
	}
	if d.Status != lifecycle.DeploymentRunning {
		return nil
	}
	queue, err := c.DB.DeploymentQueue(ctx, d.QueueID)
	described.QueuedBehind = queue.Ahead(d.ID)
	return err
}
