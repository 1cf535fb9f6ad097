package api

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"muster/shared/layertype"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
)

// layer finds a layer, and the stack that has it.
func (h Handler) layer(ctx context.Context, id string) (lifecycle.Stack, lifecycle.Layer, error) {
	s, err := h.DB.StackOfLayer(ctx, id)
	layer, ok := s.Layer(id)
	if err == nil && !ok {
		err = ports.ErrNotFound
	}
	return s, layer, missing(err, "layer", id)
}

func (c call) createLayer(ctx context.Context, u update[operator.CreateLayerRequest]) (result operator.CreateLayerResult, err error) {
	r := u.request
	if r.LayerSpec.Type = cmp.Or(r.Type, r.LayerSpec.Type); r.LayerSpec.Type == "" {
		return result, invalid("give the layer's Type: one of %s", strings.Join(layertype.Names(), ", "))
	}
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return result, err
	}
	if r.LayerSpec.Type != layertype.Custom {
		r.Shortname = cmp.Or(r.Shortname, r.LayerSpec.Type)
	}
	layer := c.newLayer()
	if events := r.LifecycleEventConfiguration; events != nil {
		// Terraform leaves a timeout of 0 out of this request, so the default must not show in its place.
		layer.ShutdownAsGiven = events.Shutdown.DelayUntilElbConnectionsDrained != nil || namesShutdownTimeout(u.sent)
	}
	c.did(s.ID, "created the layer %s", r.Shortname)
	return operator.CreateLayerResult{LayerId: layer.ID}, c.editLayer(ctx, s, layer, r.LayerSpec, r.KeptLayerFields)
}

func namesShutdownTimeout(request object) bool {
	return request.at("LifecycleEventConfiguration").at("Shutdown").names("ExecutionTimeout")
}

func (c call) editLayer(ctx context.Context, s lifecycle.Stack, l lifecycle.Layer, spec operator.LayerSpec, more operator.KeptLayerFields) error {
	if more.Attributes != nil {
		if spec.TypeAttributes != nil {
			return invalid("give Attributes or TypeAttributes, not both")
		}
		spec.TypeAttributes, more.Attributes = more.Attributes, nil
	}
	l.Kept = keepLayerFields(l.Kept, more)
	return c.edit(ctx, s, func(d *draft) error {
		d.putLayer(l, spec, d.attributes[l.ID])
		return nil
	})
}

func (c call) updateLayer(ctx context.Context, u update[operator.UpdateLayerRequest]) (operator.Empty, error) {
	r := u.request
	s, layer, err := c.layer(ctx, r.LayerId)
	if err != nil {
		return operator.Empty{}, err
	}
	if namesShutdownTimeout(u.sent) {
		layer.ShutdownSeconds, layer.ShutdownAsGiven = 0, true
	}
	c.did(s.ID, "updated the layer %s", layer.Shortname)
	return operator.Empty{}, c.editLayer(ctx, s, layer, r.LayerSpec, r.KeptLayerFields)
}

func (c call) deleteLayer(ctx context.Context, r operator.DeleteLayerRequest) (operator.Empty, error) {
	s, layer, err := c.layer(ctx, r.LayerId)
	if err != nil {
		return operator.Empty{}, err
	}
	c.did(s.ID, "deleted the layer %s", layer.Shortname)
	return operator.Empty{}, c.edit(ctx, s, func(d *draft) error {
		d.Layers = slices.DeleteFunc(d.Layers, func(l lifecycle.Layer) bool { return l.ID == r.LayerId })
		delete(d.json, r.LayerId)
		return nil
	})
}

// describedLayer is an operator.Layer whose JSON has ExecutionTimeout even when that is 0.
// The operator's type leaves a 0 out, so that a Go caller's zero value changes nothing.
type describedLayer struct {
	operator.Layer
	LifecycleEventConfiguration struct{ Shutdown describedShutdown }
}

type describedShutdown struct {
	ExecutionTimeout int
	keptDraining
}

// describedLayers has the shape of operator.DescribeLayersResult.
type describedLayers struct{ Layers []describedLayer }

func (c call) describeLayers(ctx context.Context, r operator.DescribeLayersRequest) (result describedLayers, err error) {
	if err := oneOf("StackId and LayerIds", r.StackId != "", len(r.LayerIds) > 0); err != nil {
		return result, err
	}
	if r.StackId != "" {
		s, err := c.stack(ctx, r.StackId)
		if err != nil {
			return result, err
		}
		result.Layers, err = c.describeSome(ctx, s, s.Layers...)
		return result, err
	}
	if len(r.LayerIds) > stacksPerPage {
		return result, invalid("LayerIds has %d entries; ask for at most %d at a time, or by StackId", len(r.LayerIds), stacksPerPage)
	}
	found, err := each(r.LayerIds, func(id string) ([]describedLayer, error) {
		s, layer, err := c.layer(ctx, id)
		if err != nil {
			return nil, err
		}
		return c.describeSome(ctx, s, layer)
	})
	return describedLayers{Layers: slices.Concat(found...)}, err
}

// describeSome describes layers of one stack.
func (c call) describeSome(ctx context.Context, s lifecycle.Stack, layers ...lifecycle.Layer) ([]describedLayer, error) {
	texts, err := c.DB.CustomJSON(ctx, s.JSONSHA256)
	described := make([]describedLayer, len(layers))
	for n, l := range layers {
		described[n].Layer = operator.Layer{
			LayerId: l.ID, StackId: s.ID, Arn: c.arn(s.Region, "layer", l.ID), Type: typeOf(l).Name,
			Name: l.Name, Shortname: l.Shortname, CustomJson: texts[l.ID], Packages: orEmpty(l.Packages),
			CreatedAt: operator.Time{Time: l.CreatedAt}, EnableAutoHealing: l.Heal, TargetGroupArns: l.TargetGroups,
			KeptLayerFields: kept[operator.KeptLayerFields](l.Kept),
			CustomRecipes:   describeRecipes(l.Recipes), DefaultRecipes: describeRecipes(l.BuiltIn),
		}
		described[n].Attributes, _ = attributes(l.Attributes).split()
		shutdown := describedShutdown{l.ShutdownTimeout(), kept[keptDraining](l.Kept)}
		if l.ShutdownAsGiven {
			shutdown.ExecutionTimeout = l.ShutdownSeconds
		}
		described[n].LifecycleEventConfiguration.Shutdown = shutdown
	}
	return described, err
}

func describeRecipes(r lifecycle.Recipes) operator.Recipes {
	return operator.Recipes{
		Setup: orEmpty(r.Setup), Configure: orEmpty(r.Configure), Deploy: orEmpty(r.Deploy), Undeploy: orEmpty(r.Undeploy), Shutdown: orEmpty(r.Shutdown),
	}
}
