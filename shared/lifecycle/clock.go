package lifecycle

import "time"

// setBack reports whether the clock was set back since t was recorded. Handlers' clocks differ by far less
// than the margin, and a smaller step is over as soon.
func setBack(t, now time.Time) bool { return t.Sub(now) > time.Minute }

// past is t, or the zero time if t is from before the clock was set back, and so cannot be compared.
func past(t, now time.Time) time.Time {
	if setBack(t, now) {
		return time.Time{}
	}
	return t
}

// heardSince reports whether an agent that was last seen then has spoken since a time, which may be unset.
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
