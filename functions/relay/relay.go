// Package relay publishes the events that commits have announced. Nothing else
// publishes them, so no event tells of a change that did not happen.
package relay

import (
	"context"

	"muster/events"
	"muster/shared/installation"
	"muster/shared/lifecycle"
	"muster/shared/ports"
)

// Handler is the relay function.
type Handler struct {
	Bus ports.Bus
	// Count, if set, adds to one of the installation's metrics.
	Count func(metric string, n int)
}

// Handle implements ports.Handler. A failure fails the whole batch, since an event that is published twice does no harm.
func (h Handler) Handle(ctx context.Context, batch []events.Event) []error {
	errs := make([]error, len(batch))
	if err := h.Bus.Publish(ctx, batch); err != nil {
		for n := range errs {
			errs[n] = err
		}
	} else if h.Count != nil {
		for _, e := range batch {
			if metric := metricOf(e); metric != "" {
				h.Count(metric, 1)
			}
		}
	}
	return errs
}

// metricOf names the metric that an event counts towards, if any. One that cannot be read counts towards none.
func metricOf(e events.Event) string {
	switch e.Type {
	case events.InstanceStatusChanged:
		change, _ := events.Decode[events.InstanceStatus](e)
		return map[lifecycle.Status]string{
			lifecycle.SetupFailed:    installation.MetricSetupFailures,
			lifecycle.ConnectionLost: installation.MetricConnectionsLost,
		}[lifecycle.Status(change.Status)]
	case events.StackAlarmChanged:
		if alarm, _ := events.Decode[events.Alarm](e); alarm.Raised {
			return installation.MetricStackAlarms
		}
	}
	return ""
}
