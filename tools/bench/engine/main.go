// Engine measures a run that changes nothing, beside Puppet and bare Ruby, and fails if a target is missed.
// It writes under /srv, so it runs only in tools/throwaway: use `make bench-engine`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"text/tabwriter"

	"muster/tools/bench/target"
)

const (
	timesLessThanPuppet = 40
	maxMiB              = 25
	maxGrowth           = 1.5
)

func main() {
	agent := flag.String("agent", "bin/muster-agent", "the agent to measure")
	ruby := flag.String("ruby", "ruby", "the Ruby for recipes, and to measure bare")
	rounds := flag.Int("rounds", 3, "how often to measure Puppet and the large runs; the small ones get seven times as many")
	flag.Parse()
	if err := run(*agent, *ruby, max(1, *rounds)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(agent, ruby string, rounds int) error {
	if name, _ := os.Hostname(); name != "throwaway" {
		return errors.New("this writes under /srv, so it runs only in tools/throwaway: use make bench-engine")
	}
	if err := os.Setenv("MUSTER_RUBY", ruby); err != nil {
		return err
	}
	bare := &subject{name: "bare Ruby", repeats: 7, argv: []string{ruby, "--disable-gems", "-rjson", "-rerb", "-e0"}}
	puppet, err := preparePuppet()
	if err != nil {
		return err
	}
	var muster []*subject
	for _, resources := range []int{100, 1000, 10000} {
		s, err := prepareMuster(agent, resources)
		if err != nil {
			return err
		}
		muster = append(muster, s)
	}
	muster[0].repeats = 7
	all := append([]*subject{bare, puppet}, muster...)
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
	return judge(puppet, muster)
}

func printTable(all []*subject, bare *subject) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tCPU s\tof bare Ruby\tlargest process, MiB\t")
	for _, s := range all {
		fmt.Fprintf(table, "%s\t%.3f\t%.1f\t%.1f\t%s\n", s.name, s.cpu(), s.cpu()/bare.cpu(), s.peakMiB, s.processes)
	}
	return table.Flush()
}

func judge(puppet *subject, muster []*subject) error {
	var targets target.List
	base := muster[0]
	less := puppet.cpu() / base.cpu()
	targets.Judge(less >= timesLessThanPuppet, "%.1f times less CPU than Puppet (at least %d)", less, timesLessThanPuppet)
	targets.Judge(base.peakMiB <= maxMiB, "%.1f MiB in the largest process at %d resources (at most %d)", base.peakMiB, base.resources, maxMiB)
	for _, s := range muster[1:] {
		growth := s.cpu() / float64(s.resources) / (base.cpu() / float64(base.resources))
		targets.Judge(growth <= maxGrowth, "%.2f times the CPU per resource at %d as at %d (at most %.1f)", growth, s.resources, base.resources, maxGrowth)
	}
	return targets.Err()
}
