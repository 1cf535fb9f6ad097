package api

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"muster/shared/layertype"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
)

func (c call) applyStack(ctx context.Context, r operator.ApplyStackRequest) (result operator.ApplyStackResult, err error) {
	var before draft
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
		return result, invalid("the stack %s has changed since the plan was made; run `muster apply` again", r.Name)
	}
	after, err := c.declared(before, r)
	if err != nil {
		return result, err
	}
	if err := c.pinAgent(ctx, &after, before.Agent, r.AgentVersion); err != nil {
		return result, err
	}
	wanted, badInstances := declarations(after.Stack, r.Instances)
	if err := joinRefusals(after.validate(), badInstances); err != nil {
		return result, err
	}
	ofApps, err := c.declareApps(ctx, before.Stack, &after.Stack, r)
	if err != nil {
		return result, err
	}
	rows, ours, err := c.present(ctx, after.ID)
	if err != nil {
		return result, err
	}
	if err := checkOthers(inDeletedLayers(before.Stack, after.Stack), rows, ours); err != nil {
		return result, err
	}
	result = operator.ApplyStackResult{StackId: before.ID, Version: before.Version, LayersLeft: after.keepOccupied(before, ours)}
	roll, err := c.planRollout(ctx, after.Stack, wanted, rows, ours)
	if err != nil {
		return result, err
	}
	own := append(append(changes(before, after), mends...), ofApps...)
	result.Runs, result.Warnings = plannedRuns(before.Stack, after, r, rows, roll), append(losses(before.Stack, after.Stack, rows), roll.scheduleWarnings()...)
	result.Changes, result.UnderWay, result.Unread = append(own, roll.changes...), roll.underWay, roll.unread
	if c.LocalMachines {
		result.LocalMachines = roll.starts
	}
	if r.DryRun {
		return result, explainLayersLeft(c.rehearse(ctx, before, after), result.LayersLeft)
	}
	if err := roll.checkConsent(r); err != nil {
		return result, err
	}
	c.did(after.ID, "applied the stack file: %s", counted(len(result.Changes), "change"))
	if len(own) > 0 {
		if err := c.save(ctx, before, after); err != nil {
			return result, explainLayersLeft(err, result.LayersLeft)
		}
	}
	result.StackId = after.ID
	result.Remaining, err = c.commitMoves(ctx, after.ID, roll.moves)
	return result, err
}

// checkOthers hears the objection, if there is one, to the instances that the stack file does not govern.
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
		return invalid("%v\nthe layer %s stays until its instances have run its Shutdown, so keep its cookbooks for this apply", err, layers[0])
	}
	return err
}

// joinRefusals makes one refusal of two, either of which may be nil.
func joinRefusals(a, b error) error {
	if a != nil && b != nil {
		return invalid("%v\n%v", a, b)
	}
	return cmp.Or(a, b)
}

// declared is the draft that a request describes. Only what a stack file cannot say carries over from before.
func (c call) declared(before draft, r operator.ApplyStackRequest) (draft, error) {
	after := c.newStack(r.Name, before.Region)
	if before.ID != "" {
		after.ID, after.CreatedAt = before.ID, before.CreatedAt
		after.Kept, after.Tags = before.Kept, before.Tags
		after.Access = before.Access
	}
	if after.CookbooksSHA256 = r.CookbooksSha256; r.CookbooksSha256 != "" {
		if err := checkDigest("CookbooksSha256", r.CookbooksSha256); err != nil {
			return after, err
		}
	}
	for _, spec := range r.Layers {
		layer := c.newLayer()
		if n := slices.IndexFunc(before.Layers, func(l lifecycle.Layer) bool { return l.Shortname == spec.Shortname }); n >= 0 {
			if _, twice := after.Layer(before.Layers[n].ID); !twice {
				layer.ID, layer.CreatedAt = before.Layers[n].ID, before.Layers[n].CreatedAt
				layer.Kept, layer.Tags = before.Layers[n].Kept, before.Layers[n].Tags
				layer.Type = before.Layers[n].Type
			}
		}
		// A stack file cannot name a custom layer's attributes, so those stay.
		if spec.Type = cmp.Or(spec.Type, layertype.Custom); spec.Type == layertype.Custom {
			after.attributes[layer.ID] = before.attributes[layer.ID]
		} else if spec.TypeAttributes == nil {
			spec.TypeAttributes = map[string]string{}
		}
		after.putLayer(layer, spec, before.attributes[layer.ID])
	}
	return after, after.set(&r.CustomJson, r.ConfigurationManager, &r.Settings)
}

// rehearse makes those of save's further checks that need no upload and write nothing.
func (c call) rehearse(ctx context.Context, before, after draft) error {
	if object := inDeletedLayers(before.Stack, after.Stack); object != nil {
		if err := c.hear(ctx, before.ID, object); err != nil {
			return err
		}
	}
	if after.CookbooksSHA256 != "" {
		if _, err := c.DB.CookbooksIndex(ctx, after.CookbooksSHA256); ports.IsLost(err) {
			return nil
		}
	}
	return c.checkRecipes(ctx, after.Stack, recipesOfLayers(after.Layers))
}
