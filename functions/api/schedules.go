package api

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/records"
)

// overlaySchedule changes the hours that are given. A day that is given as empty loses all its hours.
func (p *problems) overlaySchedule(place string, s lifecycle.Schedule, given operator.WeeklyAutoScalingSchedule) lifecycle.Schedule {
	for day, hours := range given.Days() {
		if *hours != nil && len(*hours) == 0 {
			s[day] = 0
		}
		for _, text := range slices.Sorted(maps.Keys(*hours)) {
			switch hour, err := strconv.Atoi(text); {
			case err != nil || hour < 0 || hour > 23 || (*hours)[text] != "on" && (*hours)[text] != "off":
				p.add(`%s%s has %.20q: %.20q; give an hour from "0" to "23", and "on" or "off"`, place, time.Weekday(day), text, (*hours)[text])
			case (*hours)[text] == "on":
				s[day] |= 1 << hour
			default:
				s[day] &^= 1 << hour
			}
		}
	}
	return s
}

func (c call) setTimeBasedAutoScaling(ctx context.Context, r operator.TimeBasedAutoScalingConfiguration) (none operator.Empty, err error) {
	i, err := c.liveInstance(ctx, r.InstanceId)
	if err != nil {
		return none, err
	}
	if i.Launched == nil || i.Launched.Scaling != lifecycle.ScalingTimer {
		return none, invalid("cannot give %s a schedule: its AutoScalingType is not timer", i.Hostname)
	}
	var p problems
	schedule := p.overlaySchedule("AutoScalingSchedule.", i.Launched.Schedule, r.AutoScalingSchedule)
	if err := p.err(); err != nil {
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
	result.TimeBasedAutoScalingConfigurations, err = each(r.InstanceIds, func(id string) (operator.TimeBasedAutoScalingConfiguration, error) {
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

// scheduleFields spells each day as the stack file does.
func scheduleFields(s lifecycle.Schedule) fields {
	f := fields{}
	for day, bits := range s {
		var spans []string
		for hour := 0; hour < 24; hour++ {
			from := hour
			for bits>>hour&1 == 1 {
				hour++
			}
			if hour > from {
				spans = append(spans, fmt.Sprintf("%d-%d", from, hour))
			}
		}
		f["schedule."+strings.ToLower(time.Weekday(day).String())] = strings.Join(spans, ", ")
	}
	return f
}

// reschedule is a change of its own, since it leaves the machine as it is.
func (r *rollout) reschedule(i lifecycle.Instance, want lifecycle.Schedule) {
	if changed := differences(scheduleFields(i.Launched.Schedule), scheduleFields(want), false); len(changed) > 0 {
		r.add(operator.Change{Action: operator.Update, Kind: "schedule", Name: i.Hostname, Fields: changed}, i,
			func(i lifecycle.Instance, _ lifecycle.Stack) ([]lifecycle.Step, error) {
				return one(lifecycle.SetSchedule(i, want, r.Now()), nil)
			})
	}
}

// foresee notes an instance that the next sweep will start or stop, because its schedule or its scaling changes.
func (r *rollout) foresee(i lifecycle.Instance, want declaration) {
	row := *i.Row().Launched
	if row.Scaling == want.scaling && row.Schedule == want.schedule {
		return
	}
	row.Scaling, row.Schedule = want.scaling, want.schedule
	if start, stop := row.Due(r.arrived); start {
		r.arriving = append(r.arriving, want.layerIDs)
	} else if stop {
		r.offSchedule = append(r.offSchedule, i.Hostname)
		if !slices.ContainsFunc(r.leaving, func(other lifecycle.Instance) bool { return other.ID == i.ID }) {
			r.leaving = append(r.leaving, i)
		}
	}
}

func (r *rollout) scheduleWarnings() []string {
	if len(r.offSchedule) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("this stops %s at once, as the new schedule is off at this hour (UTC)", strings.Join(r.offSchedule, ", "))}
}
