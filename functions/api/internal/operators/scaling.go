package operators

import (
	"context"
	"strconv"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/refuse"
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

func (c call) setTimeBasedAutoScaling(ctx context.Context, r operator.TimeBasedAutoScalingConfiguration) (none operator.Empty, err error) {
	i, err := c.liveInstance(ctx, r.InstanceId)
	if err != nil {
		return none, err
	}
	if i.Launched == nil || i.Launched.Scaling != lifecycle.ScalingTimer {
		return none, refuse.Invalid("cannot give %s a schedule: its AutoScalingType is not timer", i.Hostname)
	}
	var p definition.Problems
	schedule := p.OverlaySchedule("AutoScalingSchedule.", i.Launched.Schedule, r.AutoScalingSchedule)
	if err := p.Err(); err != nil {
		return none, err
	}
	c.didTo(i, "changed the schedule of %s")
	var tx records.Tx
	tx.Step(i, lifecycle.SetSchedule(i, schedule, c.Now()))
	return none, c.commit(ctx, &tx)
}

func (c call) describeTimeBasedAutoScaling(ctx context.Context, r operator.DescribeTimeBasedAutoScalingRequest) (result operator.DescribeTimeBasedAutoScalingResult, err error) {
	if err := fewIDs("InstanceIds", r.InstanceIds); err != nil {
		return result, err
	}
	result.TimeBasedAutoScalingConfigurations, err = records.Each(r.InstanceIds, func(id string) (operator.TimeBasedAutoScalingConfiguration, error) {
		described := operator.TimeBasedAutoScalingConfiguration{InstanceId: id}
		i, err := c.liveInstance(ctx, id)
		if err != nil || i.Launched == nil {
			return described, err
		}
		for day, hours := range described.AutoScalingSchedule.Days() {
			on := operator.DailyAutoScalingSchedule{}
			for hour := range 24 {
				if i.Launched.Schedule[day]>>hour&1 == 1 {
					on[strconv.Itoa(hour)] = "on"
				}
			}
			if len(on) > 0 {
				*hours = on
			}
		}
		return described, nil
	})
	return result, err
}
