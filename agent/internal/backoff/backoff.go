// Package backoff spaces out retries, with jitter so that a fleet does not return in step.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	first   = 250 * time.Millisecond
	longest = 15 * time.Second
)

// Delays is a series of growing delays. The zero value is ready to use.
type Delays struct {
	// Random returns a number in [0, 1). Nil means math/rand.
	Random  func() float64
	ceiling time.Duration
}

// Next returns a delay in the upper half of a ceiling that doubles up to 15 s.
func (d *Delays) Next() time.Duration {
	d.ceiling = min(max(2*d.ceiling, first), longest)
	random := d.Random
	if random == nil {
		random = rand.Float64
	}
	return time.Duration(float64(d.ceiling) * (1 + random()) / 2)
}

// Reset starts the series again.
func (d *Delays) Reset() { d.ceiling = 0 }

// Sleep waits for the delay, or returns the reason for which ctx ended.
func Sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
