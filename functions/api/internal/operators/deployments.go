package operators

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/google/uuid"

	"muster/functions/api/internal/definition"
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
	// deploymentsPerPage keeps a page of the largest deployments under Lambda's limit.
	deploymentsPerPage = 10
)

func (c call) createDeployment(ctx context.Context, r operator.CreateDeploymentRequest) (result operator.CreateDeploymentResult, err error) {
	if r.Command.Name == updateCookbooks {
		return c.updateCustomCookbooks(ctx, r)
	}
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return result, err
	}
	d := lifecycle.Deployment{
		ID: uuid.NewString(), StackID: s.ID, Type: protocol.CommandType(r.Command.Name), Recipes: r.Command.Args["recipes"],
		WhyRun: r.WhyRun, Comment: r.Comment, By: c.by, Status: lifecycle.DeploymentRunning, CreatedAt: c.Now(),
	}
	if aboutApp(r.Command.Name) {
		return operator.CreateDeploymentResult{DeploymentId: d.ID}, c.deployApp(ctx, s, d, r)
	}
	if err := definition.CheckDeployment(d, r); err != nil {
		return result, err
	}
	config, err := c.DB.Configuration(ctx, s)
	if err != nil {
		return result, err
	}
	if err := c.checkRecipes(ctx, config.CookbooksSHA256, definition.RecipeList{Place: "cannot run recipes", Recipes: d.Recipes}); err != nil {
		return result, err
	}
	if d.InstanceIDs, err = c.targets(ctx, s, d.Type, r); err != nil {
		return result, err
	}
	if d.JSONSHA256, err = c.DB.PutCustomJSON(ctx, records.CustomJSON{d.ID: r.CustomJson}); err != nil {
		return result, err
	}
	if err := c.didDeploy(ctx, d); err != nil {
		return result, err
	}
	var tx records.Tx
	tx.PutDeployment(d, d.CreatedAt)
	if err := c.commit(ctx, &tx); err != nil {
		return result, err
	}
	if d.Type == protocol.Setup && len(d.InstanceIDs) <= admitAtOnce {
		_, err := records.Each(d.InstanceIDs, func(id string) (struct{}, error) { return struct{}{}, c.DB.Admit(ctx, d, id, c.Now) })
		if err != nil {
			slog.WarnContext(ctx, "admitting instances is left to the lifecycle function", "deployment", d.ID, "error", err)
		}
	}
	return operator.CreateDeploymentResult{DeploymentId: d.ID}, nil
}

// targets resolves a deployment's instances, and refuses it if a named one cannot take the command.
func (c call) targets(ctx context.Context, s lifecycle.Stack, command protocol.CommandType, r operator.CreateDeploymentRequest) ([]string, error) {
	ids := slices.Compact(slices.Sorted(slices.Values(r.InstanceIds)))
	if len(ids) > 0 && len(r.LayerIds) > 0 {
		return nil, refuse.Invalid("give InstanceIds or LayerIds, not both")
	}
	if len(ids) == 0 {
		var err error
		if ids, err = c.onlineIDs(ctx, s, r.LayerIds); err != nil {
			return nil, err
		}
	}
	if len(ids) > maxTargets {
		return nil, refuse.Invalid("the deployment is for %d instances; the limit is %d, so deploy layer by layer", len(ids), maxTargets)
	}
	if len(r.InstanceIds) == 0 {
		return ids, nil
	}
	_, err := records.Each(ids, func(id string) (none struct{}, err error) {
		i, err := c.liveInstance(ctx, id)
		switch {
		case err != nil:
			return none, err
		case i.StackID != s.ID:
			return none, refuse.Invalid("the instance %s is not in the stack %s", i.Hostname, s.Name)
		}
		return none, i.Takes(command)
	})
	return ids, err
}

func (c call) onlineIDs(ctx context.Context, s lifecycle.Stack, layerIDs []string) ([]string, error) {
	for _, id := range layerIDs {
		if _, ok := s.Layer(id); !ok {
			return nil, refuse.NotFound("Unable to find layer with ID %.80s in the stack %s", id, s.Name)
		}
	}
	rows, _, err := c.DB.Rows(ctx, s.ID, records.Page{})
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, row := range rows {
		chosen := len(layerIDs) == 0 || row.InAny(layerIDs)
		if chosen && row.Peer.Status == string(lifecycle.Online) {
			ids = append(ids, row.Peer.ID)
		}
	}
	if len(ids) == 0 {
		return nil, refuse.Invalid("there is no online instance to run it on; `muster instances --stack %s` shows their statuses", s.Name)
	}
	return ids, nil
}

func (c call) describeDeployments(ctx context.Context, r operator.DescribeDeploymentsRequest) (result operator.DescribeDeploymentsResult, err error) {
	page, err := pageOf(r.Page, deploymentsPerPage)
	if err := cmp.Or(err, oneOf("StackId, AppId and DeploymentIds", r.StackId != "", r.AppId != "", len(r.DeploymentIds) > 0)); err != nil {
		return result, err
	}
	ids := r.DeploymentIds
	if len(ids) > deploymentsPerPage {
		return result, refuse.Invalid("DeploymentIds has %d entries; ask for at most %d at a time", len(ids), deploymentsPerPage)
	}
	list := c.DB.DeploymentIDs
	if r.Running {
		if list = c.DB.RunningDeploymentIDs; r.StackId == "" {
			return result, refuse.Invalid("Running goes with StackId")
		}
	}
	if r.StackId != "" {
		if _, err := c.stack(ctx, r.StackId); err != nil {
			return result, err
		}
		if ids, result.NextToken, err = list(ctx, r.StackId, page); err != nil {
			return result, err
		}
	}
	if r.AppId != "" {
		if _, err := c.DB.Pins(ctx, r.AppId); err != nil {
			return result, missing(err, "app", r.AppId)
		}
		if ids, result.NextToken, err = c.DB.AppDeploymentIDs(ctx, r.AppId, page); err != nil {
			return result, err
		}
	}
	result.Deployments, err = eachLeft(len(r.DeploymentIds) == 0, ids, func(id string) (operator.Deployment, error) { return c.describeDeployment(ctx, id) })
	return result, err
}

func (c call) describeDeployment(ctx context.Context, id string) (operator.Deployment, error) {
	d, err := c.DB.Deployment(ctx, id)
	if err != nil {
		return operator.Deployment{}, missing(err, "deployment", id)
	}
	texts, err := c.DB.CustomJSON(ctx, d.JSONSHA256)
	described := operator.Deployment{
		DeploymentId: d.ID, StackId: d.StackID, Command: operator.DeploymentCommand{Name: string(d.Type)},
		Status: string(d.Status), InstanceIds: d.InstanceIDs, Comment: d.Comment, CustomJson: texts[d.ID], IamUserArn: d.By, WhyRun: d.WhyRun,
		CreatedAt: operator.Time{Time: d.CreatedAt}, CompletedAt: operator.Time{Time: d.EndedAt},
	}
	if len(d.Recipes) > 0 {
		described.Command.Args = map[string][]string{"recipes": d.Recipes}
	}
	if err == nil && d.AppID != "" {
		err = c.describeRoll(ctx, d, &described)
	}
	if !d.EndedAt.IsZero() {
		described.Duration = int(d.EndedAt.Sub(d.CreatedAt).Seconds())
	}
	return described, err
}
