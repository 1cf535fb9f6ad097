package lifecycle

import "time"

// setBack reports whether the clock was set back since t was recorded. Handlers' clocks differ by far
// less than a minute, and the effect of a step of under a minute passes within that minute.
func setBack(t, now time.Time) bool { return t.Sub(now) > time.Minute }

// past is t, or the zero time if t is from before the clock was set back, and so cannot be compared.
func past(t, now time.Time) time.Time {
	if setBack(t, now) {
		return time.Time{}
	}
	return t
}

// heardSince reports whether seen, the time of an agent's last request, is after since. It is false if since is zero.
func heardSince(seen, since, now time.Time) bool {
	if setBack(since, now) {
		return !past(seen, now).IsZero()
	}
	return !since.IsZero() && seen.After(since)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
