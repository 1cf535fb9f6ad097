package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"muster/functions/api/internal/definition"
	"muster/shared/chefrepo"
	"muster/shared/lifecycle"
	"muster/shared/ordered"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// customJSON merges the stack's, the instance's layers' and the deployment's, and also the last two alone.
func (v visit) customJSON(ctx context.Context, in lifecycle.Inputs) (all, beyondStack *ordered.Object, err error) {
	stored, err := v.DB.CustomJSON(ctx, in.Configuration.JSONSHA256)
	if err != nil {
		return nil, nil, err
	}
	ofDeployment, err := v.DB.CustomJSON(ctx, in.Deployment.JSONSHA256)
	if err != nil {
		return nil, nil, err
	}
	text := ofDeployment[in.Deployment.JSONKey()]
	if all, err = definition.MergeCustomJSON(stored, in.Stack.ID, v.instance.LayerIDs, text); err == nil {
		beyondStack, err = definition.MergeCustomJSON(stored, "", v.instance.LayerIDs, text)
	}
	return all, beyondStack, err
}

// addRecipeInputs adds what only recipes need. An instance without layers has no recipes, and so gets none of it.
func (v visit) addRecipeInputs(ctx context.Context, run *protocol.Run, in lifecycle.Inputs, c lifecycle.Command, custom *ordered.Object) (err error) {
	i := v.instance
	if run.ChefRepo, err = v.download(ctx, records.ChefRepoKey(in.Configuration.ChefRepoSHA256), in.Configuration.ChefRepoSHA256); err != nil {
		return err
	}
	for n, l := range run.Layers {
		run.Layers[n].RunList = in.Configuration.Layers[l.ID].Recipes.Usual()
	}
	if run.Node, err = v.download(ctx, records.NodeKey(i.ID, i.NodeSHA256), i.NodeSHA256); err != nil {
		return err
	}
	if run.Nodes, err = v.download(ctx, records.NodesKey(i.StackID, in.Watch.NodesSHA256), in.Watch.NodesSHA256); err != nil {
		return err
	}
	node, secrets, err := v.addSecretInputs(ctx, run, in, c)
	if err != nil {
		return err
	}
	for _, app := range run.Apps {
		if app.Chosen && (c.Type == protocol.Deploy || c.Type == protocol.Setup) {
			definition.HoldToRelease(custom, app, in.Deployment.Purpose != lifecycle.CatchingUp)
		}
	}
	node.Merge(custom)
	secrets.MergeOver(node)
	run.DataBagSecret = secrets.DataBagSecret()
	run.CustomJSON, err = json.Marshal(node)
	return err
}

// addSecretInputs adds the inputs that have secrets, with those. It returns the layers' attributes, as the node has them, and the configuration's secrets.
func (v visit) addSecretInputs(ctx context.Context, run *protocol.Run, in lifecycle.Inputs, c lifecycle.Command) (node *ordered.Object, secrets definition.Secrets, err error) {
	if err := v.addApps(ctx, run, in, c); err != nil {
		return nil, nil, err
	}
	if err := v.addDatabases(ctx, run); err != nil {
		return nil, nil, err
	}
	if secrets, err = records.OpenSecrets(ctx, in.Configuration, v.Secrets); err != nil {
		return nil, nil, err
	}
	opened := map[string]bool{}
	if err := v.mask(ctx, run, in.Configuration, secrets, opened); err != nil {
		return nil, nil, err
	}
	if err := v.maskInstalledSecrets(ctx, run, in, opened); err != nil {
		return nil, nil, err
	}
	node, err = v.layerAttributes(ctx, run, in.Stack, in.Configuration)
	return node, secrets, err
}

// maskInstalledSecrets has a run also mask the secrets of the other configurations that the host's files may hold. Those include
// earlier ones, since a converge does not rewrite what Deploy recipes wrote. A candidate counts only once it has reached the host.
func (v visit) maskInstalledSecrets(ctx context.Context, run *protocol.Run, in lifecycle.Inputs, opened map[string]bool) error {
	has := v.instance.Installed
	numbers := append([]int64{has.Configuration.Number, has.Mixed, in.Stack.ConfigurationNumber}, in.Stack.Earlier...)
	opened[string(in.Configuration.SealedSecrets)] = true // on AWS, each is a call to KMS
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		if number == 0 || number == in.Configuration.Number {
			continue
		}
		var secrets definition.Secrets
		config, err := v.DB.NumberedConfiguration(ctx, in.Stack, number)
		if sealed := string(config.SealedSecrets); err == nil && !opened[sealed] {
			opened[sealed] = true
			secrets, err = records.OpenSecrets(ctx, config, v.Secrets)
		}
		if err == nil {
			err = v.mask(ctx, run, config, secrets, opened)
		}
		if err != nil && !ports.IsLost(err) {
			return err
		}
	}
	return nil
}

// mask adds a configuration's secrets to those of a run, with what its key opens of the data bags. A run
// that reads no item may still print a file that an earlier one wrote from it.
func (v visit) mask(ctx context.Context, run *protocol.Run, config lifecycle.Configuration, secrets definition.Secrets, opened map[string]bool) (err error) {
	values := secrets.Values()
	if key := secrets.DataBagSecret(); key != "" && !opened[config.ChefRepoSHA256+key] {
		opened[config.ChefRepoSHA256+key] = true
		var repo protocol.ChefRepo
		repo, err = v.DB.ChefRepo(ctx, config.ChefRepoSHA256)
		values = append(values, chefrepo.Open(repo, key).Secrets...)
	}
	for _, value := range values {
		if !slices.Contains(run.Secrets, value) {
			run.Secrets = append(run.Secrets, value)
		}
	}
	return err
}

// addDatabases gives recipes the stack's databases, with their passwords.
func (v visit) addDatabases(ctx context.Context, run *protocol.Run) error {
	all, err := v.DB.Databases(ctx, v.instance.StackID)
	for _, d := range all {
		password, err := v.Secrets.Open(ctx, d.StackID, d.SealedPassword)
		if err != nil {
			return fmt.Errorf("opening the password of the database %s: %w", d.Identifier, err)
		}
		d.Password = string(password)
		run.Databases, run.Secrets = append(run.Databases, d.Database), append(run.Secrets, d.Password)
	}
	return err
}
