package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/functions/api/internal/definition"
	"muster/shared/lifecycle"
	"muster/shared/operator"
)

// reschedule is a change of its own, since it leaves the machine as it is.
func (r *MachineChanges) reschedule(i lifecycle.Instance, want lifecycle.Schedule) {
	if changed := definition.Differences(scheduleFields(i.Launched.Schedule), scheduleFields(want), false); len(changed) > 0 {
		r.add(operator.Change{Action: operator.Update, Kind: "schedule", Name: i.Hostname, Fields: changed}, i,
			func(i lifecycle.Instance, _ lifecycle.Stack, now time.Time) ([]lifecycle.Step, error) {
				return One(lifecycle.SetSchedule(i, want, now), nil)
			})
	}
}

// foresee notes an instance that the next sweep will start or stop, because its schedule or its scaling changes.
func (r *MachineChanges) foresee(i lifecycle.Instance, want Declaration) {
	row := *i.Row().Launched
	if row.Scaling == want.Scaling && row.Schedule == want.schedule {
		return
	}
	row.Scaling, row.Schedule = want.Scaling, want.schedule
	if start, stop := row.Due(r.in.Now); start {
		r.arriving = append(r.arriving, want.LayerIDs)
	} else if stop {
		r.offSchedule = append(r.offSchedule, i.Hostname)
		if !slices.ContainsFunc(r.leaving, func(other lifecycle.Instance) bool { return other.ID == i.ID }) {
			r.leaving = append(r.leaving, i)
		}
	}
}

// scheduleFields spells each day as the stack file does.
func scheduleFields(s lifecycle.Schedule) definition.Fields {
	f := definition.Fields{}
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
