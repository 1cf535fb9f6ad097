package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/shared/operator"
)

const (
	// Cookbooks has the cookbook fleet.
	Cookbooks = "tools/bench/rig/cookbooks"
	// SwarmLayer defines a layer for simulated hosts. They run no recipe, but download what one would need.
	SwarmLayer = "{setup: [fleet::setup], configure: [fleet::layer]}"
)

// Stack is a stack that was applied.
type Stack struct {
	ID string
	// Layers has the IDs, by short name.
	Layers map[string]string
	// Token can be used as often as Apply was told.
	Token string
}

// Apply makes a stack for a number of hosts. rest is the remainder of its stack file.
func (s *Server) Apply(name, cookbooks, rest string, hosts int) (made Stack, err error) {
	if cookbooks, err = filepath.Abs(cookbooks); err != nil {
		return made, err
	}
	file := filepath.Join(s.Dir, "muster.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, "stack: %s\ncookbooks: %q\n%s", name, cookbooks, rest), 0o644); err != nil {
		return made, err
	}
	if _, err := s.Run("bin/muster", "apply", "-f", file, "--yes"); err != nil {
		return made, err
	}
	stacks, err := s.API.DescribeStacks(s.Ctx, operator.DescribeStacksRequest{Names: []string{name}})
	if err != nil {
		return made, err
	}
	made = Stack{ID: stacks[0].StackId, Layers: map[string]string{}}
	layers, err := s.API.DescribeLayers(s.Ctx, operator.DescribeLayersRequest{StackId: made.ID})
	if err != nil {
		return made, err
	}
	for _, l := range layers {
		made.Layers[l.Shortname] = l.LayerId
	}
	created, err := s.API.CreateJoinToken(s.Ctx, operator.CreateJoinTokenRequest{StackId: made.ID, Uses: hosts})
	made.Token = created.Token
	return made, err
}

// Swarm starts simulated hosts, which are named host<first> and up.
func (s *Server) Swarm(stack Stack, first, count int) (pid int, err error) {
	s.swarms++
	return s.Start(fmt.Sprint("swarm", s.swarms), []string{"MUSTER_TOKEN=" + stack.Token},
		"bin/swarm", "-endpoint", s.Endpoint, "-first", fmt.Sprint(first), "-count", fmt.Sprint(count), "-for", "1h")
}

// Warnings counts those that the swarms have logged.
func (s *Server) Warnings() (count int, err error) {
	for n := range s.swarms {
		log, err := os.ReadFile(filepath.Join(s.Dir, fmt.Sprint("swarm", n+1, ".log")))
		if err != nil {
			return 0, err
		}
		count += strings.Count(string(log), "WARN")
	}
	return count, nil
}

// Settle waits until a stack has a number of hosts, and each has one of the statuses and is not behind.
func (s *Server) Settle(stack Stack, hosts int, statuses ...string) (all []operator.InstanceSummary, err error) {
	err = s.Await(500*time.Millisecond, func() (bool, error) {
		all, err = s.API.DescribeInstanceSummaries(s.Ctx, operator.DescribeInstanceSummariesRequest{StackId: stack.ID})
		done := len(all) == hosts
		for _, i := range all {
			if i.Status == "setup_failed" || i.Troubled {
				return false, fmt.Errorf("a Setup or Configure of %s failed", i.Hostname)
			}
			done = done && slices.Contains(statuses, i.Status) && !i.Behind
		}
		return done, err
	})
	return all, err
}

// Assign assigns hosts together. layers has the layers' IDs by the instance's.
func (s *Server) Assign(layers map[string][]string) error {
	var assigning errgroup.Group
	assigning.SetLimit(32)
	for id, ids := range layers {
		assigning.Go(func() error {
			_, err := s.API.AssignInstance(s.Ctx, operator.AssignInstanceRequest{InstanceId: id, LayerIds: ids})
			return err
		})
	}
	return assigning.Wait()
}
