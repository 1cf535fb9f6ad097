package stackfile

import (
	"math"
	"strconv"
	"strings"
	"time"

	"muster/shared/operator"
)

func (d *decoder) schedule(e entry) (week operator.WeeklyAutoScalingSchedule) {
	var days []field
	for day, hours := range week.Days() {
		days = append(days, field{strings.ToLower(time.Weekday(day).String()), func(e entry) {
			*hours = operator.DailyAutoScalingSchedule{}
			for _, span := range d.names(e) {
				first, last, _ := strings.Cut(span.text, "-")
				from, fromErr := strconv.Atoi(strings.TrimSpace(first))
				to, toErr := strconv.Atoi(strings.TrimSpace(last))
				if fromErr != nil || toErr != nil || from >= to || to > 24 {
					d.add(span.line, "%s has %.40q; give hours in UTC from 0 to 24, such as 8-18, and the part after midnight under the next day", e.key, span.text)
					continue
				}
				for hour := from; hour < to; hour++ {
					(*hours)[strconv.Itoa(hour)] = "on"
				}
			}
		}})
	}
	d.fields(e, days)
	return week
}

func (d *decoder) loadScaling(e entry) *operator.LoadScaling {
	s := &operator.LoadScaling{Enable: new(true)}
	d.fields(e, []field{
		{"up", func(e entry) { s.UpScaling = d.thresholds(e) }},
		{"down", func(e entry) { s.DownScaling = d.thresholds(e) }},
	})
	return s
}

// thresholds leaves the default figure on only if none is named.
func (d *decoder) thresholds(e entry) (t operator.AutoScalingThresholds) {
	figure := func(into **float64, most float64) func(entry) {
		return func(e entry) {
			value, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(e.value.text), "%"), 64)
			if err != nil || math.IsNaN(value) || value < 0 || value > most {
				d.add(e.line, "%s must be a number from 0 to %g, but it is %s", e.key, most, e.value.describe())
			}
			if t.CpuThreshold == nil {
				t.CpuThreshold = new(-1.0)
			}
			*into = &value
		}
	}
	minutes := func(into **int) func(entry) {
		return func(e entry) {
			seconds, err := ParseSeconds(e.value.text)
			if err != nil || seconds%60 != 0 || seconds > 100*60 {
				d.add(e.line, "%s must be whole minutes from 1m to 100m, but it is %s", e.key, e.value.describe())
			}
			*into = new(seconds / 60)
		}
	}
	d.fields(e, []field{
		{"cpu", figure(&t.CpuThreshold, 100)},
		{"memory", figure(&t.MemoryThreshold, 100)},
		{"load", figure(&t.LoadThreshold, 10_000)},
		{"wait", minutes(&t.ThresholdsWaitTime)},
		{"pause", minutes(&t.IgnoreMetricsTime)},
		{"count", func(e entry) {
			count, ok := wholeNumber(e.value.text)
			if !ok || count < 1 {
				d.add(e.line, "count must be a whole number from 1, but it is %s", e.value.describe())
			}
			t.InstanceCount = &count
		}},
	})
	return t
}
