package operators

import (
	"context"

	"muster/functions/api/internal/definition"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/records"
)

func (c call) setLoadBasedAutoScaling(ctx context.Context, r operator.LoadBasedAutoScalingConfiguration) (operator.Empty, error) {
	request := operator.UpdateLayerRequest{LayerId: r.LayerId, LayerSpec: operator.LayerSpec{LoadScaling: &r.LoadScaling}}
	return c.updateLayer(ctx, definition.Update[operator.UpdateLayerRequest]{Request: request})
}

func (c call) describeLoadBasedAutoScaling(ctx context.Context, r operator.DescribeLoadBasedAutoScalingRequest) (result operator.DescribeLoadBasedAutoScalingResult, err error) {
	if err := fewIDs("LayerIds", r.LayerIds); err != nil {
		return result, err
	}
	ifSet := func(threshold float64, given bool) *float64 {
		if threshold < 0 && !given {
			return nil
		}
		return &threshold
	}
	describe := func(t lifecycle.Thresholds) operator.AutoScalingThresholds {
		return operator.AutoScalingThresholds{
			InstanceCount: &t.Count, ThresholdsWaitTime: &t.WaitMinutes, IgnoreMetricsTime: &t.IgnoreMinutes,
			CpuThreshold: &t.CPU, MemoryThreshold: ifSet(t.Memory, t.MemoryGiven), LoadThreshold: ifSet(t.Load, t.LoadGiven),
		}
	}
	result.LoadBasedAutoScalingConfigurations, err = records.Each(r.LayerIds, func(id string) (operator.LoadBasedAutoScalingConfiguration, error) {
		_, layer, err := c.layer(ctx, id)
		s := definition.LoadScalingOf(layer)
		return operator.LoadBasedAutoScalingConfiguration{
			LayerId: id, LoadScaling: operator.LoadScaling{Enable: &s.Enabled, UpScaling: describe(s.Up), DownScaling: describe(s.Down)},
		}, err
	})
	return result, err
}
