package operators

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/refuse"
	"muster/shared/layertype"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

// layer finds a layer, and the stack that has it.
func (c call) layer(ctx context.Context, id string) (lifecycle.Stack, lifecycle.Layer, error) {
	s, err := c.DB.StackOfLayer(ctx, id)
	layer, ok := s.Layer(id)
	if err == nil && !ok {
		err = ports.ErrNotFound
	}
	return s, layer, missing(err, "layer", id)
}

func (c call) createLayer(ctx context.Context, u definition.Update[operator.CreateLayerRequest]) (result operator.CreateLayerResult, err error) {
	r := u.Request
	if r.LayerSpec.Type = cmp.Or(r.Type, r.LayerSpec.Type); r.LayerSpec.Type == "" {
		return result, refuse.Invalid("give the layer's Type: one of %s", strings.Join(layertype.Names(), ", "))
	}
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return result, err
	}
	if r.LayerSpec.Type != layertype.Custom {
		r.Shortname = cmp.Or(r.Shortname, r.LayerSpec.Type)
	}
	layer := definition.NewLayer(c.fresh())
	if events := r.LifecycleEventConfiguration; events != nil {
		// Terraform leaves a timeout of 0 out of this request, so the default must not show in its place.
		layer.ShutdownAsGiven = events.Shutdown.DelayUntilElbConnectionsDrained != nil || namesShutdownTimeout(u.Sent)
	}
	c.did(s.ID, "created the layer %s", r.Shortname)
	return operator.CreateLayerResult{LayerId: layer.ID}, c.edit(ctx, s, func(d *definition.Draft) error {
		return d.EditLayer(layer, r.LayerSpec, r.KeptLayerFields)
	})
}

func namesShutdownTimeout(request definition.Sent) bool {
	return request.At("LifecycleEventConfiguration").At("Shutdown").Names("ExecutionTimeout")
}

func (c call) updateLayer(ctx context.Context, u definition.Update[operator.UpdateLayerRequest]) (operator.Empty, error) {
	r := u.Request
	s, found, err := c.layer(ctx, r.LayerId)
	if err != nil {
		return operator.Empty{}, err
	}
	c.did(s.ID, "updated the layer %s", found.Shortname)
	return operator.Empty{}, c.edit(ctx, s, func(d *definition.Draft) error {
		layer, _ := d.WholeLayer(r.LayerId)
		if namesShutdownTimeout(u.Sent) {
			layer.ShutdownSeconds, layer.ShutdownAsGiven = 0, true
		}
		return d.EditLayer(layer, r.LayerSpec, r.KeptLayerFields)
	})
}

func (c call) deleteLayer(ctx context.Context, r operator.DeleteLayerRequest) (operator.Empty, error) {
	s, layer, err := c.layer(ctx, r.LayerId)
	if err != nil {
		return operator.Empty{}, err
	}
	c.did(s.ID, "deleted the layer %s", layer.Shortname)
	return operator.Empty{}, c.edit(ctx, s, func(d *definition.Draft) error {
		d.DeleteLayer(r.LayerId)
		return nil
	})
}

// describedLayers has the shape of operator.DescribeLayersResult.
type describedLayers struct{ Layers []definition.DescribedLayer }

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
		return result, refuse.Invalid("LayerIds has %d entries; ask for at most %d at a time, or by StackId", len(r.LayerIds), stacksPerPage)
	}
	found, err := records.Each(r.LayerIds, func(id string) ([]definition.DescribedLayer, error) {
		s, layer, err := c.layer(ctx, id)
		if err != nil {
			return nil, err
		}
		return c.describeSome(ctx, s, layer)
	})
	return describedLayers{Layers: slices.Concat(found...)}, err
}

// describeSome describes layers of one stack.
func (c call) describeSome(ctx context.Context, s lifecycle.Stack, layers ...lifecycle.Layer) ([]definition.DescribedLayer, error) {
	d, err := c.shownDraft(ctx, s)
	described := make([]definition.DescribedLayer, len(layers))
	for n, l := range layers {
		described[n] = d.DescribeLayer(l.ID, c.Account)
	}
	return described, err
}
