package operators

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/plan"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// publish says in after which configurations the stack now has. It returns the writes that store a new one, and that start its rollout.
func (c call) publish(ctx context.Context, before definition.Draft, after *definition.Draft, how plan.Publishing) (write func(*records.Tx), err error) {
	var configs []lifecycle.Configuration
	history, number := before.Configurations, before.Candidate.Number
	if first := history.Migrated; first != nil { // format 1 stored its passwords unsealed
		config, err := c.storedConfiguration(ctx, before, first.Number)
		if err != nil {
			return nil, err
		}
		config.CreatedAt, config.JSONSHA256 = first.CreatedAt, first.JSONSHA256
		configs, history.Migrated = append(configs, config), nil
	}
	isNew := !how.Resumes && !after.SameConfiguration(before)
	if err := history.Steady(); err != nil && (isNew || how.Drops) {
		return nil, err
	}
	if isNew {
		number = history.NextNumber()
		config, err := c.storedConfiguration(ctx, *after, number)
		if err != nil {
			return nil, err
		}
		configs = append(configs, config)
	}
	switch d := how.Converge; {
	case d != nil && d.Purpose == lifecycle.Rollout:
		history = history.Propose(*d, plan.NewLayerIDs(before.Stack, after.Stack))
	case isNew, how.Resumes && !history.Candidate.Running:
		history = history.MakeCurrent(number)
	case how.Drops:
		history = history.DropCandidate()
	}
	after.Configurations = history
	start := func(*records.Tx) {}
	if how.Converge != nil {
		start, err = c.enqueue(ctx, after.Stack, *how.Converge)
	}
	return func(tx *records.Tx) {
		for _, config := range configs {
			tx.PutConfiguration(config)
		}
		start(tx)
	}, err
}

// storedConfiguration seals a draft's secrets and passwords and stores its custom JSON and chef-repo, and returns the configuration that has them.
func (c call) storedConfiguration(ctx context.Context, d definition.Draft, number int64) (config lifecycle.Configuration, err error) {
	config, passwords := d.Configuration()
	for _, l := range d.Layers {
		if content := config.Layers[l.ID]; len(passwords[l.ID]) > 0 {
			plain, _ := json.Marshal(passwords[l.ID]) // strings cannot fail
			if content.SealedAttributes, err = c.Secrets.Seal(ctx, d.ID, plain); err != nil {
				return config, fmt.Errorf("sealing the passwords of the layer %s: %w", l.Shortname, err)
			}
			config.Layers[l.ID] = content
		}
	}
	if len(d.Secrets) > 0 {
		plain, _ := json.Marshal(d.Secrets) // strings cannot fail
		if config.SealedSecrets, err = c.Secrets.Seal(ctx, d.ID, plain); err != nil {
			return config, fmt.Errorf("sealing the stack's secrets: %w", err)
		}
	}
	config.StackID, config.Number, config.CreatedAt = d.ID, number, c.Now()
	if config.ChefRepoSHA256, err = c.DB.PutChefRepo(ctx, d.Repo); err != nil {
		return config, err
	}
	config.JSONSHA256, err = c.DB.PutCustomJSON(ctx, d.Texts())
	return config, err
}

// declared is the draft that a stack file describes. resumes says that its configuration is the candidate's.
// ours are the instances that the file made, whose layers stay until they have left.
func (c call) declared(ctx context.Context, before definition.Draft, r operator.ApplyStackRequest, ours []lifecycle.Instance) (after definition.Draft, resumes bool, err error) {
	if after, err = definition.Declared(before, r, c.Region, c.fresh()); err != nil || before.Candidate.Number == 0 {
		return after, false, err
	}
	candidate, err := c.loadDraftOf(ctx, before.Stack, before.Candidate.Number)
	if ports.IsLost(err) {
		return after, false, nil // the file makes a new one
	} else if err != nil {
		return after, false, err
	}
	again, err := definition.Declared(candidate, r, c.Region, c.fresh())
	whole := again.Copy()
	if whole.KeepOccupied(candidate, ours); err == nil && whole.SameConfiguration(candidate) {
		return again, true, nil
	}
	after.KeepDatabasePasswords(candidate)
	return after, false, err
}

func (c call) previewStack(ctx context.Context, r operator.PreviewStackRequest) (result operator.CreateDeploymentResult, err error) {
	s, err := c.stackNamed(ctx, r.Name)
	if err != nil {
		return result, err
	}
	before, err := c.loadDraft(ctx, s)
	if err != nil {
		return result, err
	}
	file := operator.ApplyStackRequest{
		Name: r.Name, CustomJson: r.CustomJson, ConfigurationManager: r.ConfigurationManager, Layers: r.Layers, Secrets: r.Secrets, CookbooksSha256: r.CookbooksSha256,
		ChefRepo: r.ChefRepo, DataBagSecret: r.DataBagSecret,
	}
	after, _, err := c.declared(ctx, before, file, nil)
	if err := cmp.Or(err, after.Validate()); err != nil {
		return result, err
	}
	if err := c.settle(ctx, before, &after); err != nil {
		return result, err
	}
	d := c.newDeployment(s, protocol.Converge)
	d.Purpose, d.WhyRun = lifecycle.Preview, true
	if _, err := c.chooseHosts(ctx, s, &d, operator.Scope{InstanceIds: r.InstanceIds, LayerIds: r.LayerIds}); err != nil {
		return result, err
	}
	config, err := c.storedConfiguration(ctx, after, 0)
	if err != nil {
		return result, err
	}
	var tx records.Tx
	tx.PutPreview(d.ID, config)
	return c.start(ctx, &tx, s, d)
}

func (c call) rollbackConfiguration(ctx context.Context, r operator.RollbackConfigurationRequest) (result operator.RollbackConfigurationResult, err error) {
	s, err := c.stack(ctx, r.StackId)
	if err := cmp.Or(err, s.Steady()); err != nil {
		return result, err
	}
	if r.IfVersion != nil && *r.IfVersion != s.Version {
		return result, refuse.Invalid("the stack %s has changed since this rollback was planned; look at it again", s.Name)
	}
	d := c.newDeployment(s, protocol.Converge)
	d.Rollback, d.LayerIDs = true, s.LayerIDs()
	// The rollout's health check is no default, since it may ask for something that only the newer configuration has.
	batch := lifecycle.Rolling{Batch: s.LastRollout.Batch, Percent: s.LastRollout.Percent}
	if d.Rolling, err = definition.RequestedRolling(cmp.Or(batch, definition.OneByOne), r.Rolling); err != nil {
		return result, err
	}
	rows, _, err := c.DB.Rows(ctx, s.ID, records.Page{})
	if err != nil {
		return result, err
	}
	var tx records.Tx
	after := s
	result = operator.RollbackConfigurationResult{Version: s.Version, DropsCandidate: s.Candidate.Number != 0, Rolling: definition.DescribeRolling(d.Rolling)}
	switch {
	case result.DropsCandidate:
		after.Configurations = s.DropCandidate()
	case plan.RollbackUnfinished(s, rows):
		// The last rollback has not reached all hosts, so this one finishes it, and goes no further back.
	default:
		if after.Configurations, result.Warnings, err = c.goBack(ctx, &tx, s, r.DryRun); err != nil {
			return result, err
		}
	}
	hosts := plan.RollingBack(after, rows)
	result.From, result.To, result.Hostnames, d.InstanceIDs = after.Abandoned, after.ConfigurationNumber, plan.Hostnames(hosts), plan.IDs(hosts)
	if r.DryRun {
		return result, nil
	}
	entry := c.did(s.ID, "rolled the configuration back from %d to %d", result.From, result.To)
	after.Returning = len(hosts) > 0
	tx.PutStack(s, after)
	switch {
	case len(hosts) > 0:
		result.DeploymentId, entry.DeploymentID = d.ID, d.ID
	case slices.ContainsFunc(rows, func(row lifecycle.Row) bool { return row.Busy }):
		// A host may have begun to run what is rolled back since the rows were read. A deployment without hosts has it catch up.
		d.Configuration = after.ConfigurationNumber
	default:
		return result, c.commit(ctx, &tx)
	}
	start, err := c.enqueue(ctx, s, d)
	if err != nil {
		return result, err
	}
	start(&tx)
	return result, c.commit(ctx, &tx)
}

// goBack makes the previous configuration current. If its secrets and passwords are not the current one's, a copy that has those takes its place.
func (c call) goBack(ctx context.Context, tx *records.Tx, s lifecycle.Stack, dryRun bool) (history lifecycle.Configurations, warnings []string, err error) {
	number := s.Previous()
	if number == 0 {
		return history, nil, refuse.Invalid("cannot roll back the configuration of %s: it has no earlier one; apply an earlier stack file with --rollout", s.Name)
	}
	current, mends, err := c.salvageDraft(ctx, s, "")
	if err != nil {
		return history, nil, err
	}
	if slices.ContainsFunc(mends, func(m operator.Change) bool { return m.Kind == "secrets" || m.Kind == "chef-repo" }) {
		return history, nil, refuse.Invalid("cannot roll back the configuration of %s: the server's copy of its present secrets or chef-repo is damaged; apply an earlier stack file with --rollout", s.Name)
	}
	earlier, err := c.loadDraftOf(ctx, s, number)
	if err == nil && earlier.CookbooksSHA256 != "" {
		_, err = c.DB.CookbooksIndex(ctx, earlier.CookbooksSHA256)
	}
	if ports.IsLost(err) {
		return history, nil, refuse.Invalid("cannot roll back to configuration %d: the server's copy of it is missing or damaged; apply its stack file with --rollout", number)
	} else if err != nil {
		return history, nil, err
	}
	for _, l := range s.Layers {
		then, _ := earlier.WholeLayer(l.ID)
		if now, _ := current.WholeLayer(l.ID); len(then.Recipes.All())+len(then.BuiltIn.All()) == 0 && len(now.Recipes.All())+len(now.BuiltIn.All()) > 0 {
			warnings = append(warnings, fmt.Sprintf("the layer %s stays, but has no recipes in configuration %d", l.Shortname, number))
		}
	}
	changed, lost := earlier.TakeSecrets(current)
	if len(lost) > 0 {
		warnings = append(warnings, fmt.Sprintf("configuration %d comes back without %s, which the stack no longer has", number, plan.FirstFew(lost)))
	}
	if !current.Damaged && earlier.TakePasswords(current) || changed {
		if earlier.SameConfiguration(current) {
			warnings = append(warnings, fmt.Sprintf("configuration %d differs only in its secrets, which a rollback never brings back; to undo that change, apply the old values", number))
		}
		if number = s.NextNumber(); !dryRun {
			config, err := c.storedConfiguration(ctx, earlier, number)
			if err != nil {
				return history, nil, err
			}
			tx.PutConfiguration(config)
		}
	}
	return s.GoBack(number), warnings, nil
}
