package lifecycle

import (
	"fmt"
	"time"

	"muster/events"
)

// timeToMove is how long after a restore a host may still be calling the old endpoint.
const timeToMove = 6 * time.Hour

// silentBefore is Watch.SilentBefore, or the zero time if the clock has been set back since the last sweep.
func (w Watch) silentBefore(now time.Time) time.Time {
	if w.SweptAt.Sub(now) > time.Second {
		return time.Time{}
	}
	return w.SilentBefore
}

// judgeSilence sets Watch.SilentBefore, which decides which silent instances are lost. When most of the
// stack is silent, or the control plane was down, the fault is taken to be ours: an alarm is raised
// instead, and every agent gets the whole timeout afresh once that is over. But while a host with a
// lease is heard, the silence of others with one is taken for a scale-in, and counts for no alarm.
func (l *Look) judgeSilence(v StackView, now time.Time) {
	w, settings := &l.Watch, v.Stack.Settings.Filled()
	cutoff := now.Add(-seconds(settings.SilenceTimeout))
	// Agents that are cut off in one moment were last heard up to a heartbeat apart.
	nearly := cutoff.Add(seconds(settings.Heartbeat) * 3 / 2)

	var anyHeard, leaseHeard bool
	for _, r := range v.Rows {
		if !past(v.Seen[r.Peer.ID], now).Before(nearly) {
			anyHeard, leaseHeard = true, leaseHeard || r.Lease > 0
		}
	}

	var watched, quiet, silent, unmoved int
	for _, r := range v.Rows {
		if !r.settled() {
			continue
		}
		heard := heardAt(v.Seen[r.Peer.ID], r.Since, now)
		switch {
		case !heard.Before(nearly):
			watched++
		case r.Lease == 0 || !leaseHeard:
			watched++
			quiet++
		}
		if heard.Before(cutoff) {
			silent++
			if heard.Before(w.RestoredAt) && now.Sub(w.RestoredAt) < timeToMove {
				unmoved++
			}
		}
	}

	w.SilentBefore, w.MassSilenceAt = w.silentBefore(now), past(w.MassSilenceAt, now)
	w.UpSince, w.SweptAt = w.upSince(v.Plane, now), now
	most := quiet > 1 && 2*quiet > watched
	if w.CutOffAt = past(w.CutOffAt, now); !anyHeard || most && !leaseHeard {
		w.CutOffAt = now
	}
	refused := past(v.RefusedAt, now) // an agent whose calls are turned away is not silent
	w.CutOffAt = later(w.CutOffAt, refused)
	alarm := ""
	switch {
	case most:
		w.MassSilenceAt = now
		alarm = fmt.Sprintf("%d of %d instances fell silent at once, so none is taken for lost; check the network and the endpoint, and deregister those that are gone for good", quiet, watched)
	case w.UpSince.After(cutoff) && silent > 0:
		alarm = fmt.Sprintf("the control plane was down until %s, so %d silent instances are not yet taken for lost", w.UpSince.UTC().Format(time.RFC3339), silent)
	case unmoved > 0:
		alarm = fmt.Sprintf("%d instances have not been heard since the restore, so none is taken for lost until %s; point them at this endpoint, and deregister those that are gone for good",
			unmoved, w.RestoredAt.Add(timeToMove).UTC().Format(time.RFC3339))
	case !later(w.UpSince, w.MassSilenceAt).After(cutoff) && !refused.After(cutoff):
		w.SilentBefore = cutoff
	}
	if (alarm == "") != (w.Alarm == "") {
		l.Events = append(l.Events, events.New(events.StackAlarmChanged, now, events.Alarm{
			Version: events.Version, StackID: v.Stack.ID, Raised: alarm != "", Reason: alarm,
		}))
	}
	w.Alarm = alarm
}

// watchContact moves an instance to connection_lost if its agent was last heard before
// Watch.SilentBefore, and back again when it is heard.
func (a *advance) watchContact() {
	i, seen := &a.Instance, a.view.SeenAt
	heard := heardSince(seen, i.SilentSince, a.now)
	back := StatusChange{Reason: "the agent is in contact again"}
	switch {
	case heard && i.Status == ConnectionLost && len(i.LayerIDs) > 0:
		a.settle(contactAssigned, back)
	case heard && i.Status == ConnectionLost:
		a.settle(contactUnassigned, back)
	case i.Status.settled() && heardAt(seen, i.Since, a.now).Before(a.view.Watch.silentBefore(a.now)):
		a.move(silence, StatusChange{Reason: fmt.Sprintf(
			"the agent has been silent for more than %s; check that it runs and can reach Muster, or raise settings.silence-timeout",
			seconds(a.settings.SilenceTimeout))})
		i.SilentSince = later(seen, past(i.CreatedAt, a.now))
	case heard:
		i.SilentSince, i.RosterTried, a.changed = time.Time{}, i.RosterApplied, true
		i.UsersTried = i.UsersApplied
	}
}

// heardAt is when the agent last showed life. A new status restarts the count, so
// that no instance is lost in the moment in which it settles.
func heardAt(seen, since, now time.Time) time.Time { return later(past(seen, now), past(since, now)) }
