package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"
)

// limits keep a cookbook that has gone wrong from filling the host's memory or disk, or holding it for ever.
// A zero field means the default.
type limits struct {
	// output is how many bytes Ruby may print. The log takes twice as many, with those of commands.
	output int
	// request is the size of one call from Ruby, which may hold a file's content.
	request int
	// silence is how long Ruby may go without a call. Time spent in Go, as on a command, does not count.
	silence time.Duration
}

// maxReportedDiffs is how many bytes of diffs a report holds. The log has the rest.
const maxReportedDiffs = 4 << 20

func (l limits) orDefaults() limits {
	return limits{cmp.Or(l.output, 32<<20), cmp.Or(l.request, 64<<20), cmp.Or(l.silence, 2*time.Hour)}
}

// floodGate passes on Ruby's output, and stops the run when there has been too much.
type floodGate struct {
	to            io.Writer
	limit, passed int
	stop          context.CancelCauseFunc
}

func (g *floodGate) Write(data []byte) (int, error) {
	if g.passed += len(data); g.passed > g.limit {
		g.stop(fmt.Errorf("the recipes printed more than %s: look for a loop, or send the output to a file", size(g.limit)))
		return len(data), nil
	}
	return g.to.Write(data)
}

// watched stops the run if Ruby makes no call for too long. Call release when Ruby has ended.
func (r *run) watched(stop context.CancelCauseFunc) (answer func(context.Context, request) reply, release func() bool) {
	silence := r.options.limits.silence
	timer := time.AfterFunc(silence, func() {
		stop(fmt.Errorf("the Ruby process hung, taking no action for %s: look for a loop or a wait in the recipes", silence))
	})
	return func(ctx context.Context, req request) reply {
		timer.Stop()
		defer timer.Reset(silence)
		return r.answer(ctx, req)
	}, timer.Stop
}

func size(bytes int) string { return fmt.Sprintf("%g MiB", float64(bytes)/(1<<20)) }
