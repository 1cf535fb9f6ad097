package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"muster/tools/bench/target"
)

const (
	fewTurns, manyTurns = 500, 5000
	maxTimesTheCPU      = 15
)

// judgeLoops runs each recipe of the cookbook loops whose name matches, at two sizes.
func judgeLoops(targets *target.List, agent string, only *regexp.Regexp, rounds int) error {
	recipes, err := fs.ReadDir(workload, "workload/loops/loops/recipes")
	if err != nil {
		return err
	}
	for _, turns := range []int{fewTurns, manyTurns} {
		if err := prepareLoops(turns); err != nil {
			return err
		}
	}
	for _, recipe := range recipes {
		name := strings.TrimSuffix(recipe.Name(), ".rb")
		if !only.MatchString(name) {
			continue
		}
		for _, dialect := range []string{"12", "18"} {
			few, many := loop(agent, dialect, name, fewTurns), loop(agent, dialect, name, manyTurns)
			for range rounds {
				for _, s := range []*subject{few, many} {
					if err := s.measure(); err != nil {
						return err
					}
				}
			}
			growth := many.cpu() / few.cpu()
			targets.Judge(growth <= maxTimesTheCPU, "%s as %s: %.1f times the CPU for ten times the turns, %.2f s against %.2f s (at most %d)",
				name, dialect, growth, many.cpu(), few.cpu(), maxTimesTheCPU)
		}
	}
	return nil
}

func loopsDir(turns int) string { return fmt.Sprintf("/srv/bench-loops-%d", turns) }

func loop(agent, dialect, recipe string, turns int) *subject {
	dir := loopsDir(turns)
	return &subject{
		name: fmt.Sprintf("%s as %s, %d turns", recipe, dialect, turns), repeats: 1, proof: "Run complete",
		argv: []string{agent, "solo", "-c", dir + "/loops.rb", "-j", dir + "/loops.json", "-o", "loops::" + recipe},
		env:  []string{"CHEF_DIALECT=" + dialect},
	}
}

// prepareLoops writes a data bag item and a recipe to include for each turn.
func prepareLoops(turns int) error {
	dir := loopsDir(turns)
	if err := unpack(dir); err != nil {
		return err
	}
	files := map[string]string{
		"loops.rb":                fmt.Sprintf("cookbook_path '%[1]s/loops'\ndata_bag_path '%[1]s/bags'\nfile_cache_path '%[1]s/cache'\n", dir),
		"loops.json":              fmt.Sprintf(`{"turns": %d}`, turns),
		"loops/parts/metadata.rb": "name 'parts'\n",
	}
	for n := range turns {
		files[fmt.Sprintf("bags/users/u%d.json", n)] = fmt.Sprintf(`{"id": "u%d", "shell": "/bin/sh"}`, n)
		files[fmt.Sprintf("loops/parts/recipes/p%d.rb", n)] = fmt.Sprintf("node.default['part'] = %d\n", n)
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
