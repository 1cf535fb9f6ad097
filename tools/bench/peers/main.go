// Peers measures what one host's joining costs a real peer, in stacks of several sizes, and fails if a
// target is missed. It runs real agents, so it runs only in tools/throwaway: use `make bench-peers`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/tools/bench/rig"
	"muster/tools/bench/target"
)

// The Configure recipes, of the cookbook fleet. Each is run by a real peer of the same name.
const (
	alone   = "alone"   // reads no peer
	layer   = "layer"   // searches for a layer, and writes a template
	once    = "once"    // searches for all nodes, and reads an attribute of each
	tenfold = "tenfold" // does that ten times
)

const layerSize = 20

// trial is one recipe in a stack of one size.
type trial struct {
	recipe string
	size   int
}

func main() {
	work := flag.String("work", "", "a folder on a real disk, for the server's data and the agents' state")
	sizes := flag.String("sizes", "20,100,1000,5000", "the sizes of the stacks; a target is judged if its sizes are among them")
	recipes := flag.String("recipes", "alone,layer,once,tenfold", "the Configure recipes; a target is judged if its recipes are among them")
	joins := flag.Int("joins", 5, "how many hosts join each stack, one after another")
	flag.Parse()
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	err := run(ctx, *work, strings.Split(*sizes, ","), strings.Split(*recipes, ","), *joins)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, work string, sizeTexts, recipes []string, joins int) error {
	var sizes []int
	for _, text := range sizeTexts {
		size, err := strconv.Atoi(text)
		if err != nil || size < layerSize {
			return fmt.Errorf("-sizes has %q; each must be a number from %d up", text, layerSize)
		}
		sizes = append(sizes, size)
	}
	recipes = slices.Compact(slices.Sorted(slices.Values(recipes)))
	for _, recipe := range recipes {
		if !slices.Contains([]string{alone, layer, once, tenfold}, recipe) {
			return fmt.Errorf("-recipes has %q; choose from alone, layer, once and tenfold", recipe)
		}
	}
	if joins < 1 {
		return errors.New("-joins must be at least 1")
	}
	costs := map[trial]cost{}
	fmt.Printf("       %6s %-8s %10s %8s %6s\n", "Hosts", "Recipe", "Bytes", "CPU, s", "Files")
	for _, size := range sizes {
		err := rig.With(ctx, work, func(s *rig.Server) error {
			found, err := measure(s, size, recipes, joins)
			for n, c := range found {
				costs[trial{recipes[n], size}] = c
				fmt.Printf("       %6d %-8s %10.0f %8.3f %6.0f\n", size, recipes[n], c.bytes, c.cpu, c.files)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return judge(costs, sizes)
}

func judge(costs map[trial]cost, sizes []int) error {
	const mostBytes = 10_000
	var targets target.List
	ratio := func(what string, figure func(cost) float64, of, to trial, most float64) {
		a, measuredA := costs[of]
		if b, measuredB := costs[to]; measuredA && measuredB {
			times := figure(a) / figure(b)
			targets.Judge(times <= most, "%s at %d hosts takes %.2f times the %s of %s at %d (at most %g)", of.recipe, of.size, times, what, to.recipe, to.size, most)
		}
	}
	bytes, cpu := func(c cost) float64 { return c.bytes }, func(c cost) float64 { return c.cpu }
	for _, recipe := range []string{alone, layer} {
		if c, measured := costs[trial{recipe, 1000}]; measured {
			targets.Judge(c.bytes <= mostBytes, "%s at 1000 hosts downloads %.0f bytes (at most %d)", recipe, c.bytes, mostBytes)
		}
		ratio("bytes", bytes, trial{recipe, 1000}, trial{recipe, 100}, 1.5)
	}
	ratio("CPU", cpu, trial{alone, 1000}, trial{alone, 20}, 1.5)
	ratio("CPU", cpu, trial{layer, 1000}, trial{layer, 20}, 2)
	for _, recipe := range []string{alone, layer} {
		var files []float64
		for _, size := range sizes {
			if c, measured := costs[trial{recipe, size}]; measured {
				files = append(files, c.files)
			}
		}
		if len(files) > 1 {
			targets.Judge(slices.Min(files) == slices.Max(files), "%s writes %v files at %v hosts (the same at any size)", recipe, files, sizes)
		}
	}
	ratio("CPU", cpu, trial{tenfold, 1000}, trial{once, 1000}, 2)
	return targets.Err()
}
