package main

import (
	"cmp"
	"fmt"
	"time"

	"muster/shared/operator"
	"muster/tools/bench/rig"
	"muster/tools/bench/target"
)

const (
	mostServerMiB = 1024
	// A host that was never lost has been registering, running_setup, registered, assigning, running_setup and online.
	statusChanges = 6
)

// fleet is a swarm of simulated agents for each of some stacks.
type fleet struct {
	*rig.Server
	stacks, each int
	made         []rig.Stack
	swarms       []int
}

// bringUp brings all stacks up, some at a time, and returns the seconds that it took.
func (f *fleet) bringUp(together int) (seconds float64, err error) {
	began := time.Now()
	for len(f.made) < f.stacks {
		if err := f.add(together); err != nil {
			return 0, err
		}
	}
	seconds = time.Since(began).Seconds()
	peak, peakErr := rig.Memory(f.PID, "VmHWM")
	ofServer, err := rig.CPU(f.PID)
	ofSwarms := 0.0
	for _, pid := range f.swarms {
		spent, cpuErr := rig.CPU(pid)
		ofSwarms, err = ofSwarms+spent, cmp.Or(err, cpuErr)
	}
	fmt.Printf("       %d x %d instances, %d at a time: online and configured in %.1f s; the server took %.1f s of CPU and %.0f MiB, and the swarms %.1f s\n",
		f.stacks, f.each, together*f.each, seconds, ofServer, peak, ofSwarms)
	return seconds, cmp.Or(err, peakErr)
}

// add adds stacks, whose hosts all register at once, and then are all assigned at once.
func (f *fleet) add(stacks int) error {
	for range stacks {
		made, err := f.Apply(fmt.Sprint("stack", len(f.made)), rig.Cookbooks, "layers: {web: "+rig.SwarmLayer+"}\n", f.each)
		if err != nil {
			return err
		}
		f.made = append(f.made, made)
	}
	added, layers := f.made[len(f.made)-stacks:], map[string][]string{}
	for _, made := range added {
		pid, err := f.Swarm(made, 0, f.each)
		if err != nil {
			return err
		}
		f.swarms = append(f.swarms, pid)
	}
	for _, made := range added {
		hosts, err := f.Settle(made, f.each, "registered")
		if err != nil {
			return err
		}
		for _, i := range hosts {
			layers[i.InstanceId] = []string{made.Layers["web"]}
		}
	}
	if err := f.Assign(layers); err != nil {
		return err
	}
	for _, made := range added {
		if _, err := f.Settle(made, f.each, "online"); err != nil {
			return err
		}
	}
	return nil
}

// hold lets the fleet do nothing but send heartbeats.
func (f *fleet) hold(d time.Duration) error {
	before, err := rig.CPU(f.PID)
	if err := cmp.Or(err, f.Pause(d)); err != nil || d == 0 {
		return err
	}
	after, cpuErr := rig.CPU(f.PID)
	idle, idleErr := rig.Memory(f.PID, "VmRSS")
	fmt.Printf("       heartbeating for %s took %.0f%% of a core, and ended at %.0f MiB\n", d, 100*(after-before)/d.Seconds(), idle)
	return cmp.Or(cpuErr, idleErr)
}

// judge judges the server's memory and its verdicts on the hosts, from its start until now.
func (f *fleet) judge(targets *target.List) error {
	peak, peakErr := rig.Memory(f.PID, "VmHWM")
	warnings, err := f.Warnings()
	if err := cmp.Or(err, peakErr); err != nil {
		return err
	}
	lost, unheard := 0, 0
	for _, made := range f.made {
		asked := time.Now()
		all, err := f.API.DescribeInstances(f.Ctx, operator.DescribeInstancesRequest{StackId: made.ID})
		if err != nil {
			return err
		}
		for _, i := range all {
			if i.StatusSequence != statusChanges {
				lost++
			}
			// A stack that falls silent as a whole loses nobody, so that is looked for too.
			if asked.Sub(i.LastSeenAt.Time) > 2*time.Minute {
				unheard++
			}
		}
	}
	targets.Judge(peak <= mostServerMiB, "%.0f MiB at the server's peak, with %d instances (at most %d)", peak, f.stacks*f.each, mostServerMiB)
	targets.Judge(lost+unheard == 0, "%d instances were ever lost, and %d are unheard (none); the agents logged %d warnings", lost, unheard, warnings)
	return nil
}
