// Server measures `muster serve` with one real host, and with swarms of simulated ones, and fails if a
// target is missed. The real host writes under /srv, so this runs only in tools/throwaway: use `make bench-server`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"muster/tools/bench/target"
)

func main() {
	work := flag.String("work", "", "a folder on a real disk, for the server's data and the agent's state")
	fleets := flag.String("fleets", "1x100,1x1000,10x1000", "the swarms to measure, each as stacks x instances")
	hold := flag.Duration("hold", 7*time.Minute, "how long the last swarm then heartbeats; a silent instance is lost within 6 minutes")
	together := flag.Int("together", 1, "how many stacks are brought up at once")
	flag.Parse()
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	err := run(ctx, *work, strings.FieldsFunc(*fleets, func(r rune) bool { return r == ',' }), max(1, *together), *hold)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, work string, fleets []string, together int, hold time.Duration) error {
	if name, _ := os.Hostname(); name != "throwaway" || work == "" {
		return errors.New("this writes under /srv, so it runs only in tools/throwaway: use make bench-server")
	}
	var targets target.List
	if err := withServer(ctx, work, func(s *server) error { return oneHost(s, &targets) }); err != nil {
		return err
	}
	for n, size := range fleets {
		f := fleet{together: together}
		if _, err := fmt.Sscanf(size, "%dx%d", &f.stacks, &f.each); err != nil {
			return fmt.Errorf("-fleets has %q; write one as 10x1000", size)
		}
		if n == len(fleets)-1 {
			f.hold = hold
		}
		if err := withServer(ctx, work, func(s *server) error { return f.measure(s, &targets) }); err != nil {
			return err
		}
	}
	return targets.Err()
}
