package operators

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/google/uuid"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/plan"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/shared/records"
)

const (
	maxTargets = 5000
	// admitAtOnce is the size up to which the API itself admits a Setup's instances,
	// so that the next read shows them running_setup.
	admitAtOnce = 100
)

func (c call) newDeployment(s lifecycle.Stack, command protocol.CommandType) lifecycle.Deployment {
	return lifecycle.Deployment{ID: uuid.NewString(), StackID: s.ID, Type: command, By: c.by, Status: lifecycle.DeploymentRunning, CreatedAt: c.Now()}
}

func scopeOf(r operator.CreateDeploymentRequest) operator.Scope {
	return operator.Scope{StackId: r.StackId, InstanceIds: r.InstanceIds, LayerIds: r.LayerIds, Rolling: r.Rolling, Comment: r.Comment}
}

func (c call) createDeployment(ctx context.Context, r operator.CreateDeploymentRequest) (result operator.CreateDeploymentResult, err error) {
	if r.Command.Name == updateCookbooks {
		return c.updateCustomCookbooks(ctx, r)
	}
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return result, err
	}
	if err := c.allowRolling(ctx, s, r); err != nil {
		return result, err
	}
	d := c.newDeployment(s, protocol.CommandType(r.Command.Name))
	d.Recipes, d.WhyRun = r.Command.Args["recipes"], r.WhyRun
	if aboutApp(r.Command.Name) {
		return c.deployApp(ctx, s, d, r)
	}
	if err := definition.CheckDeployment(r); err != nil {
		return result, err
	}
	if r.Command.Name == definition.Audit {
		d.Type, d.WhyRun, d.Audit = protocol.Converge, true, true
	}
	config, err := c.DB.Configuration(ctx, s)
	if err != nil {
		return result, err
	}
	if err := c.checkRecipes(ctx, config, definition.RecipeList{Place: "cannot run recipes", Recipes: d.Recipes}); err != nil {
		return result, err
	}
	rows, err := c.chooseHosts(ctx, s, &d, scopeOf(r))
	if err == nil && !d.WhyRun { // a why-run skips such hosts, and says so
		err = plan.CheckAgents(rows, d.Type)
	}
	if err != nil {
		return result, err
	}
	if d.JSONSHA256, err = c.DB.PutCustomJSON(ctx, records.CustomJSON{d.ID: r.CustomJson}); err != nil {
		return result, err
	}
	if d.Type == protocol.Converge && len(r.InstanceIds)+len(r.LayerIds) == 0 {
		d.LayerIDs = s.LayerIDs()
	}
	if result, err = c.start(ctx, &records.Tx{}, s, d); err == nil && d.Type == protocol.Setup && !d.Queued() && len(d.InstanceIDs) <= admitAtOnce {
		_, err := records.Each(d.InstanceIDs, func(id string) (struct{}, error) { return struct{}{}, c.DB.Admit(ctx, d, id, c.Now) })
		if err != nil {
			slog.WarnContext(ctx, "admitting instances is left to the lifecycle function", "deployment", d.ID, "error", err)
		}
	}
	return result, err
}

// start commits a new deployment, with what tx already holds.
func (c call) start(ctx context.Context, tx *records.Tx, s lifecycle.Stack, d lifecycle.Deployment) (result operator.CreateDeploymentResult, err error) {
	write, err := c.enqueue(ctx, s, d)
	if err == nil {
		err = c.didDeploy(ctx, d)
	}
	if err != nil {
		return result, err
	}
	write(tx)
	return operator.CreateDeploymentResult{DeploymentId: d.ID}, c.commit(ctx, tx)
}

// enqueue checks a new deployment, and returns the writes that store it, behind the others of its queues.
func (c call) enqueue(ctx context.Context, s lifecycle.Stack, d lifecycle.Deployment) (write func(*records.Tx), err error) {
	if len(d.InstanceIDs) > maxTargets {
		return nil, refuse.Invalid("the deployment is for %d instances; the limit is %d, so deploy layer by layer", len(d.InstanceIDs), maxTargets)
	}
	if err := definition.CheckWhole(d); err != nil {
		return nil, err
	}
	queues, err := c.DB.QueuesOf(ctx, d)
	for n, queue := range queues {
		owner := map[string]string{s.ID: "the stack " + s.Name, d.AppID: d.AppName}[d.QueueIDs()[n]]
		err = cmp.Or(err, queue.Room(owner))
	}
	return func(tx *records.Tx) { tx.Enqueue(d, queues) }, err
}

// chooseHosts fills in a deployment from its scope, whose Rolling goes over the one that it has. It returns the
// rows of its instances, in order of hostname, and refuses it if a named one cannot take the command.
func (c call) chooseHosts(ctx context.Context, s lifecycle.Stack, d *lifecycle.Deployment, scope operator.Scope) (rows []lifecycle.Row, err error) {
	if d.Rolling, err = definition.RequestedRolling(d.Rolling, scope.Rolling); err != nil {
		return nil, err
	}
	switch ids := slices.Compact(slices.Sorted(slices.Values(scope.InstanceIds))); {
	case len(ids) > 0 && len(scope.LayerIds) > 0:
		return nil, refuse.Invalid("give InstanceIds or LayerIds, not both")
	case len(ids) > maxTargets:
		return nil, refuse.Invalid("the deployment is for %d instances; the limit is %d, so deploy layer by layer", len(ids), maxTargets)
	case len(ids) > 0:
		rows, err = c.namedRows(ctx, s, d.Type, ids)
	default:
		rows, err = c.onlineRows(ctx, s, scope.LayerIds)
	}
	d.InstanceIDs, d.LayerIDs, d.Comment = plan.IDs(rows), scope.LayerIds, scope.Comment
	return rows, err
}

func (c call) namedRows(ctx context.Context, s lifecycle.Stack, command protocol.CommandType, ids []string) ([]lifecycle.Row, error) {
	rows, err := records.Each(ids, func(id string) (lifecycle.Row, error) {
		i, err := c.liveInstance(ctx, id)
		switch {
		case err != nil:
			return lifecycle.Row{}, err
		case i.StackID != s.ID:
			return lifecycle.Row{}, refuse.Invalid("the instance %s is not in the stack %s", i.ID, s.Name)
		}
		return i.Row(), i.Takes(command)
	})
	slices.SortFunc(rows, func(a, b lifecycle.Row) int {
		return cmp.Compare(strings.ToLower(a.Peer.Hostname), strings.ToLower(b.Peer.Hostname))
	})
	return rows, err
}

func (c call) onlineRows(ctx context.Context, s lifecycle.Stack, layerIDs []string) ([]lifecycle.Row, error) {
	for _, id := range layerIDs {
		if _, ok := s.Layer(id); !ok {
			return nil, refuse.NotFound("Unable to find layer with ID %.80s in the stack %s", id, s.Name)
		}
	}
	rows, _, err := c.DB.Rows(ctx, s.ID, records.Page{})
	rows = plan.Only(rows, func(row lifecycle.Row) bool { return row.Online() && (len(layerIDs) == 0 || row.InAny(layerIDs)) })
	if err == nil && len(rows) == 0 {
		return nil, refuse.Invalid("there is no online instance to run it on; `muster instances --stack %s` shows their statuses", s.Name)
	}
	return rows, err
}

func (c call) cancelDeployment(ctx context.Context, r operator.CancelDeploymentRequest) (none operator.Empty, err error) {
	d, err := c.DB.Deployment(ctx, r.DeploymentId)
	if err != nil {
		return none, missing(err, "deployment", r.DeploymentId)
	}
	if d, err = lifecycle.Cancel(d, c.by); err != nil {
		return none, err
	}
	what := "a deployment of " + d.AppName
	if d.AppID == "" {
		what = "a deployment of the command " + commandOf(d).Name
	}
	c.did(d.StackID, "cancelled %s", what).DeploymentID = d.ID
	var tx records.Tx
	tx.ChangeDeployment(d, c.Now())
	return none, c.commit(ctx, &tx)
}
