package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/plan"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
)

func (c call) applyStack(ctx context.Context, r operator.ApplyStackRequest) (result operator.ApplyStackResult, err error) {
	if err := definition.CheckRead(r); err != nil {
		return result, err
	}
	var before definition.Draft
	var mends []operator.Change
	switch s, err := c.DB.StackNamed(ctx, r.Name); {
	case err == nil:
		if before, mends, err = c.salvageDraft(ctx, s, r.CookbooksSha256); err != nil {
			return result, err
		}
	case !errors.Is(err, ports.ErrNotFound):
		return result, err
	}
	if r.IfVersion != nil && *r.IfVersion != before.Version {
		return result, refuse.Invalid("the stack %s has changed since the plan was made; run `muster apply` again", r.Name)
	}
	rows, ours, err := c.present(ctx, before.ID)
	if err != nil {
		return result, err
	}
	after, resumes, err := c.declared(ctx, before, r, ours)
	if err != nil {
		return result, err
	}
	if err := c.pinAgent(ctx, &after, before.Agent, r.AgentVersion); err != nil {
		return result, err
	}
	wanted, badInstances := plan.Declarations(after.Stack, r.Instances)
	if err := refuse.Join(after.Validate(), badInstances); err != nil {
		return result, err
	}
	ofApps, err := c.declareApps(ctx, before.Stack, &after.Stack, r)
	if err != nil {
		return result, err
	}
	ofWebhooks, err := c.declareWebhooks(ctx, before.Stack, &after.Stack, r)
	if err != nil {
		return result, err
	}
	if err := checkOthers(inDeletedLayers(before.Stack, after.Stack), rows, ours); err != nil {
		return result, err
	}
	result = operator.ApplyStackResult{StackId: before.ID, Version: before.Version, LayersLeft: after.KeepOccupied(before, ours)}
	observed, unread, err := c.readMachines(ctx, wanted, ours)
	if err != nil {
		return result, err
	}
	images := c.imageFinder()
	if err := images.resolveDeclared(ctx, wanted, ours, observed); err != nil {
		return result, err
	}
	machines, err := plan.Machines(plan.Input{Stack: after.Stack, Wanted: wanted, Rows: rows, Declared: ours, Observed: observed, By: c.by, Fresh: c.fresh()})
	if err != nil {
		return result, err
	}
	how, err := plan.Publish(before, after, resumes, r.Rollout, rows)
	if err != nil {
		return result, err
	}
	if result.Rollout = how.Describe(before.Stack); how.Drops {
		result.DropsCandidate = before.Candidate.Number
	}
	result.Runs, result.Warnings = plan.Runs(before.Stack, after, r.MissingBuiltIn, rows, how.Hosts, machines), plan.Warnings(before.Stack, after.Stack, rows, machines)
	if running := before.Steady(); running != nil && how.Drops {
		result.Warnings = append(result.Warnings, "this would be refused now: "+running.Error())
	}
	result.Changes = append(definition.Changes(before, after), slices.Concat(mends, ofApps, ofWebhooks, machines.Changes)...)
	result.UnderWay, result.Unread = machines.UnderWay, unread
	if c.LocalMachines {
		result.LocalMachines = machines.Starts
	}
	if r.DryRun {
		result.Warnings = append(result.Warnings, images.newer(ctx, wanted)...)
		return result, cmp.Or(c.allowJSONSources(before, after, how), explainLayersLeft(c.rehearse(ctx, before, after), result.LayersLeft))
	}
	if err := machines.CheckConsent(r.MayDisrupt); err != nil {
		return result, err
	}
	if len(machines.Starts) > 0 {
		if err := c.allow(r.LocalConsent, "the instance "+machines.Starts[0]); err != nil {
			return result, err
		}
	}
	entry := c.did(after.ID, "applied the stack file: %s", plan.Counted(len(result.Changes), "change"))
	if d := how.Converge; d != nil {
		d.ID, d.By, d.CreatedAt = uuid.NewString(), c.by, c.Now()
		entry.DeploymentID, result.Rollout.DeploymentId = d.ID, d.ID
		entry.Summary += fmt.Sprintf(", with a rollout of configuration %d", result.Rollout.Configuration)
	}
	if !after.Same(before) || len(mends)+len(ofApps) > 0 || how.Converge != nil || how.Drops || how.Resumes {
		if err := c.saveAndPublish(ctx, before, after, how); err != nil {
			return result, explainLayersLeft(err, result.LayersLeft)
		}
	}
	result.StackId = after.ID
	result.Remaining, err = c.commitRequests(ctx, after.ID, machines.Requests)
	return result, err
}

// checkOthers applies an objection, which may be nil, to each instance that the stack file did not make.
func checkOthers(object objection, rows []lifecycle.Row, ours []lifecycle.Instance) error {
	for _, row := range rows {
		if object != nil && !slices.ContainsFunc(ours, func(i lifecycle.Instance) bool { return i.ID == row.Peer.ID }) {
			if err := object(row); err != nil {
				return err
			}
		}
	}
	return nil
}

// explainLayersLeft says why a refusal may name a layer that the request does not have.
func explainLayersLeft(err error, layers []string) error {
	if _, refused := errors.AsType[*operator.Error](err); refused && len(layers) > 0 {
		return refuse.Invalid("%v\nthe layer %s stays until its instances have run its Shutdown, so keep its cookbooks for this apply", err, layers[0])
	}
	return err
}

// rehearse is save for a dry run. It makes the checks that need no uploaded cookbooks, and writes nothing.
func (c call) rehearse(ctx context.Context, before, after definition.Draft) error {
	if object := inDeletedLayers(before.Stack, after.Stack); object != nil {
		if err := c.checkRows(ctx, before.ID, object); err != nil {
			return err
		}
	}
	if after.CookbooksSHA256 != "" {
		if _, err := c.DB.CookbooksIndex(ctx, after.CookbooksSHA256); ports.IsLost(err) {
			return nil
		}
	}
	return c.checkLists(ctx, after, after.RecipeLists()...)
}
