// Server measures `muster serve` with one real host, and with swarms of simulated ones, and fails if a
// target is missed. The real host writes under /srv, so this runs only in tools/throwaway: use `make bench-server`.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"muster/tools/bench/rig"
	"muster/tools/bench/target"
)

// mostTimesInTurn bounds the time for all stacks at once, against that for one after another.
const mostTimesInTurn = 1.5

func main() {
	work := flag.String("work", "", "a folder on a real disk, for the server's data and the agent's state")
	size := flag.String("fleet", "10x1000", "the swarms, as stacks x instances")
	hold := flag.Duration("hold", 7*time.Minute, "how long the fleet that came up at once then heartbeats; a silent instance is lost within 6 minutes")
	parts := flag.String("parts", "host,in-turn,at-once", "what to measure: a real host, the stacks one after another, and all at once")
	flag.Parse()
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	err := run(ctx, *work, *size, strings.Split(*parts, ","), *hold)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, work, size string, parts []string, hold time.Duration) error {
	var stacks, each int
	if _, err := fmt.Sscanf(size, "%dx%d", &stacks, &each); err != nil || stacks < 1 || each < 1 {
		return fmt.Errorf("-fleet is %q; write it as 10x1000", size)
	}
	var targets target.List
	var inTurn, atOnce float64
	measures := map[string]func(*rig.Server) error{
		"host": func(s *rig.Server) error { return oneHost(s, &targets) },
		"in-turn": func(s *rig.Server) (err error) {
			f := fleet{Server: s, stacks: stacks, each: each}
			if inTurn, err = f.bringUp(1); err != nil {
				return err
			}
			return f.judge(&targets)
		},
		"at-once": func(s *rig.Server) (err error) {
			f := fleet{Server: s, stacks: stacks, each: each}
			if atOnce, err = f.bringUp(stacks); err != nil {
				return err
			}
			if err := f.hold(hold); err != nil {
				return err
			}
			return f.judge(&targets)
		},
	}
	if n := slices.IndexFunc(parts, func(part string) bool { return measures[part] == nil }); n >= 0 {
		return fmt.Errorf("-parts has %q; choose from host, in-turn and at-once", parts[n])
	}
	for _, part := range parts {
		if err := rig.With(ctx, work, measures[part]); err != nil {
			return err
		}
	}
	if inTurn > 0 && atOnce > 0 {
		targets.Judge(atOnce/inTurn <= mostTimesInTurn, "all stacks at once take %.2f times as long as one after another (at most %.1f)", atOnce/inTurn, mostTimesInTurn)
	}
	return targets.Err()
}
