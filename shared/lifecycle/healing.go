package lifecycle

import (
	"slices"
	"time"
)

// A stack heals at most one instance per healGap, and each instance at most healsPerWindow times per healWindow.
const (
	healGap        = 5 * time.Minute
	healWindow     = 6 * time.Hour
	healsPerWindow = 3
)

// Healed is a healing that counts against those limits.
type Healed struct {
	InstanceID string    `json:"instance_id"`
	At         time.Time `json:"at"`
}

// healReason says why a launched instance wants healing, or returns "".
func healReason(r Row, seen time.Time) string {
	switch l := r.Launched; {
	case l == nil || l.Want == WantDeleted || l.HasTurn:
	case l.Status == ConnectionLost && !seen.After(r.Since):
		return "healing: the agent is silent"
	case l.Status == Stopped && l.Unasked && l.Scaling == "":
		return "healing: the machine was stopped or ended unasked"
	}
	return ""
}

func (s Stack) heals(r Row) bool {
	layers := s.layersOf(Instance{LayerIDs: r.Peer.LayerIDs})
	return len(layers) > 0 && !slices.ContainsFunc(layers, func(l Layer) bool { return !l.Heal })
}

// heal picks at most one instance to heal. It ignores silence that an outage of the control plane may
// have caused. If most of the stack has failed it picks none, since the cause would likely strike again.
func (l *Look) heal(v StackView, now time.Time) {
	w := &l.Watch
	w.Heals = slices.DeleteFunc(slices.Clone(w.Heals), func(h Healed) bool { return now.Sub(h.At) >= healWindow })
	if w.Alarm != "" || len(w.Heals) > 0 && now.Sub(w.Heals[len(w.Heals)-1].At) < healGap {
		return
	}
	var ailing []Row
	failed, well := 0, 0
	for _, r := range v.Rows {
		switch sick := healReason(r, v.Seen[r.Peer.ID]) != ""; {
		case sick && v.Stack.heals(r):
			ailing = append(ailing, r)
			fallthrough
		case r.status() == ConnectionLost:
			failed++
		case r.status().settled():
			well++
		}
	}
	if failed > 1 && failed > well {
		return
	}
	trusted := now.Sub(later(w.UpSince, w.MassSilenceAt)) >= seconds(v.Stack.Settings.Filled().SilenceTimeout)
	slices.SortStableFunc(ailing, func(a, b Row) int { return a.Since.Compare(b.Since) })
	for _, r := range ailing {
		earlier := slices.DeleteFunc(slices.Clone(w.Heals), func(h Healed) bool { return h.InstanceID != r.Peer.ID })
		if len(earlier) < healsPerWindow && (trusted || r.Launched.Status == Stopped) {
			w.Heals = append(w.Heals, Healed{r.Peer.ID, now})
			l.AutoRequests = append(l.AutoRequests, r.autoRequest(AutoHeal, healReason(r, v.Seen[r.Peer.ID])))
			return
		}
	}
}
