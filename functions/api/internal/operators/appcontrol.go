package operators

import (
	"context"
	"slices"
	"strings"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/plan"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
)

// controls are the commands that start, stop and restart an app.
var controls = []string{"start", "stop", "restart"}

// controlApp gives a start, stop or restart its recipes, and returns the layers that have them.
func (c call) controlApp(ctx context.Context, app foundApp, d *lifecycle.Deployment) (layerIDs []string, err error) {
	stored, err := c.DB.App(ctx, app.SHA256)
	if err != nil {
		return nil, err
	}
	config, err := c.DB.Configuration(ctx, app.stack)
	if err != nil {
		return nil, err
	}
	for _, l := range app.stack.Layers {
		t := definition.TypeOf(config.Layers[l.ID])
		recipes := map[bool][]string{false: t.Restart, true: t.Stop}[d.Control == "stop"]
		if t.App != stored.Shown.Type || len(config.Layers[l.ID].BuiltIn.Deploy) == 0 || len(recipes) == 0 {
			continue
		}
		if d.Recipes != nil && !slices.Equal(d.Recipes, recipes) {
			return nil, refuse.Invalid("the layers of the type %s %s an app in different ways; run %s with execute_recipes, layer by layer",
				t.Name, d.Control, strings.Join(slices.Concat(d.Recipes, recipes), " or "))
		}
		d.Recipes, layerIDs = recipes, append(layerIDs, l.ID)
	}
	if layerIDs == nil {
		return nil, refuse.Invalid("cannot %s %s: no layer has built-in recipes that do that for an app of the type %s; %[1]s the app's service in a recipe, and run that with execute_recipes",
			d.Control, app.Shortname, stored.Shown.Type)
	}
	return layerIDs, c.checkRecipes(ctx, config, definition.RecipeList{Place: "cannot " + d.Control + " " + app.Shortname, Recipes: d.Recipes})
}

// planControl gives a start, stop or restart the instances that the request chooses and that serve the app.
func (c call) planControl(ctx context.Context, app foundApp, d *lifecycle.Deployment, r operator.CreateDeploymentRequest) error {
	serving, err := c.controlApp(ctx, app, d)
	if err != nil {
		return err
	}
	rows, err := c.chooseHosts(ctx, app.stack, d, scopeOf(r))
	if d.InstanceIDs = plan.IDs(plan.Only(rows, func(row lifecycle.Row) bool { return row.InAny(serving) })); err == nil && len(d.InstanceIDs) == 0 {
		return refuse.Invalid("cannot %s %s: none of the instances is online in a layer whose type serves it", d.Control, app.Shortname)
	}
	return err
}
