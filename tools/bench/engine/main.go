// Engine measures a run that changes nothing, beside Puppet and bare Ruby, and how recipes' loops grow.
// It fails if a target is missed.
// It writes under /srv, so it runs only in tools/throwaway: use `make bench-engine`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"text/tabwriter"

	"muster/tools/bench/target"
)

const (
	timesLessThanPuppet = 40
	maxMiB              = 25
	maxGrowth           = 1.5
)

// sizes are the numbers of resources to measure. The targets compare the others with the first.
var sizes = []int{100, 1000, 10000}

func main() {
	agent := flag.String("agent", "bin/muster-agent", "the agent to measure")
	ruby := flag.String("ruby", "ruby", "the Ruby for recipes, and to measure bare")
	rounds := flag.Int("rounds", 3, "how often to measure Puppet and the large runs; the small ones get seven times as many")
	loops := flag.String("loops", "", "measure only the loops whose names match this pattern, and nothing else")
	flag.Parse()
	if err := run(*agent, *ruby, *loops, max(1, *rounds)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(agent, ruby, loops string, rounds int) error {
	if name, _ := os.Hostname(); name != "throwaway" {
		return errors.New("this writes under /srv, so it runs only in tools/throwaway: use make bench-engine")
	}
	if err := os.Setenv("MUSTER_RUBY", ruby); err != nil {
		return err
	}
	only, err := regexp.Compile(loops)
	if err != nil {
		return fmt.Errorf("-loops: %w", err)
	}
	var targets target.List
	if loops == "" {
		if err := judgePlainRuns(&targets, agent, ruby, rounds); err != nil {
			return err
		}
	}
	if err := judgeLoops(&targets, agent, only, rounds); err != nil {
		return err
	}
	return targets.Err()
}

func judgePlainRuns(targets *target.List, agent, ruby string, rounds int) error {
	bare := &subject{name: "bare Ruby", repeats: 7, argv: []string{ruby, "--disable-gems", "-rjson", "-rerb", "-e0"}}
	puppet, err := preparePuppet()
	if err != nil {
		return err
	}
	all := []*subject{bare, puppet}
	var dialects [][]*subject
	for _, dialect := range []string{"12", "18"} {
		series, err := prepareSeries(agent, dialect, plain, sizes)
		if err != nil {
			return err
		}
		all, dialects = append(all, series...), append(dialects, series)
	}
	reported, err := prepareSeries(agent, "18", custom, sizes[:2])
	if err != nil {
		return err
	}
	all = append(all, reported...)
	// Taking turns spreads the machine's other load over all of them.
	for range rounds {
		for _, s := range all {
			if err := s.measure(); err != nil {
				return err
			}
		}
	}
	if err := printTable(all, bare); err != nil {
		return err
	}
	for _, series := range dialects {
		judge(targets, puppet, series)
	}
	return nil
}

func prepareSeries(agent, dialect string, c cookbook, sizes []int) (series []*subject, err error) {
	for _, resources := range sizes {
		s, err := prepareMuster(agent, dialect, c, resources)
		if err != nil {
			return nil, err
		}
		series = append(series, s)
	}
	return series, nil
}

func printTable(all []*subject, bare *subject) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tCPU s\tof bare Ruby\tlargest process, MiB\t")
	for _, s := range all {
		fmt.Fprintf(table, "%s\t%.3f\t%.1f\t%.1f\t%s\n", s.name, s.cpu(), s.cpu()/bare.cpu(), s.peakMiB, s.processes)
	}
	return table.Flush()
}

func judge(targets *target.List, puppet *subject, series []*subject) {
	base := series[0]
	less := puppet.cpu() / base.cpu()
	targets.Judge(less >= timesLessThanPuppet, "%s: %.1f times less CPU than Puppet (at least %d)", base.name, less, timesLessThanPuppet)
	targets.Judge(base.peakMiB <= maxMiB, "%s: %.1f MiB in the largest process (at most %d)", base.name, base.peakMiB, maxMiB)
	for _, s := range series[1:] {
		growth := s.cpu() / float64(s.resources) / (base.cpu() / float64(base.resources))
		targets.Judge(growth <= maxGrowth, "%s: %.2f times the CPU per resource at %d (at most %.1f)", s.name, growth, base.resources, maxGrowth)
	}
}
