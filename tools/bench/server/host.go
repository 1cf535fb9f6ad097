package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"muster/shared/operator"
	"muster/tools/bench/rig"
	"muster/tools/bench/target"
)

const (
	workload   = "tools/bench/engine/workload"
	rounds     = 15
	mostTimes  = 3
	mostIdleMB = 20
)

// oneHost times a real agent from assign to online, in turns with the same run under solo.
func oneHost(s *rig.Server, targets *target.List) error {
	made, err := s.Apply("bench", workload+"/cookbooks", "layers: {web: {setup: [bench]}}\n", 1)
	if err != nil {
		return err
	}
	root := filepath.Join(s.Dir, "host")
	if _, err := s.Run("bin/muster-agent", "register", "--root", root, "--hostname", "web1", "--endpoint", s.Endpoint, "--token", made.Token); err != nil {
		return err
	}
	agent, err := s.Start("agent", nil, "bin/muster-agent", "run", "--root", root)
	if err != nil {
		return err
	}
	var host operator.Instance
	until := func(status string, quiet bool) error {
		return s.Await(3*time.Millisecond, func() (bool, error) {
			found, err := s.API.DescribeInstances(s.Ctx, operator.DescribeInstancesRequest{StackId: made.ID})
			if err != nil {
				return false, err
			}
			if host = found[0]; host.Status == "setup_failed" {
				return false, fmt.Errorf("the host failed: %s", host.StatusReason)
			}
			return host.Status == status && (!quiet || host.Behind == "" && len(host.CommandIds) == 0), nil
		})
	}
	var solo, assigned []float64
	for range rounds + 1 { // the first makes the changes, and is not counted
		if err := until("registered", true); err != nil {
			return err
		}
		began := time.Now()
		output, err := s.Run("bin/muster-agent", "solo", "-c", workload+"/solo.rb", "-j", workload+"/node.json")
		if solo = append(solo, time.Since(began).Seconds()); err != nil {
			return err
		}
		if len(solo) > 1 && !strings.Contains(output, " 100 resources, 0 actions") {
			return fmt.Errorf("solo changed something:\n%s", output)
		}
		began = time.Now()
		if _, err := s.API.AssignInstance(s.Ctx, operator.AssignInstanceRequest{InstanceId: host.InstanceId, LayerIds: []string{made.Layers["web"]}}); err != nil {
			return err
		}
		if err := until("online", false); err != nil {
			return err
		}
		assigned = append(assigned, time.Since(began).Seconds())
		if err := checkSetup(s, host); err != nil {
			return err
		}
		if err := until("online", true); err != nil {
			return err
		}
		if _, err := s.API.UnassignInstance(s.Ctx, operator.UnassignInstanceRequest{InstanceId: host.InstanceId}); err != nil {
			return err
		}
		if err := s.Pause(1500 * time.Millisecond); err != nil { // for the departure's Configure
			return err
		}
	}
	whole, alone := target.Median(assigned[1:]), target.Median(solo[1:])
	targets.Judge(whole/alone <= mostTimes, "assign to online takes %.3f s, %.2f times solo's %.3f s (at most %d)", whole, whole/alone, alone, mostTimes)
	idle, err := rig.Memory(agent, "VmRSS")
	targets.Judge(idle <= mostIdleMB, "%.1f MiB in the idle agent, after those runs (at most %d)", idle, mostIdleMB)
	return err
}

// checkSetup makes sure that what was timed ran the whole workload.
func checkSetup(s *rig.Server, host operator.Instance) error {
	commands, err := s.API.DescribeCommands(s.Ctx, operator.DescribeCommandsRequest{InstanceId: host.InstanceId, Page: operator.Page{MaxResults: 5}})
	for _, c := range commands {
		if c.Type == "setup" && c.TotalResources >= 100 {
			return nil
		}
	}
	return errors.Join(errors.New("found no Setup of 100 resources"), err)
}
