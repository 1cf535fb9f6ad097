package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/shared/operator"
	"muster/tools/bench/target"
)

const (
	mostServerMiB = 1024
	// A host that was never lost has been registering, running_setup, registered, assigning, running_setup and online.
	statusChanges = 6
)

// fleet is a swarm of simulated agents for each of some stacks.
type fleet struct {
	stacks, each int
	together     int
	hold         time.Duration
	made         []stack
}

func (f *fleet) measure(s *server, targets *target.List) error {
	began := time.Now()
	for len(f.made) < f.stacks {
		if err := f.bringUp(s, min(f.together, f.stacks-len(f.made))); err != nil {
			return err
		}
	}
	peak, err := memory(s.pid, "VmHWM")
	fmt.Printf("       %d x %d instances: registered, online and configured in %.1f s, with the server at %.0f MiB\n", f.stacks, f.each, time.Since(began).Seconds(), peak)
	if err != nil || f.hold == 0 {
		return err
	}
	return f.heartbeat(s, targets)
}

// bringUp adds stacks, whose hosts all register at once, and then are all assigned at once.
func (f *fleet) bringUp(s *server, stacks int) error {
	for range stacks {
		n := len(f.made)
		made, err := s.apply(fmt.Sprint("stack", n), "layers: {web: {}}\n", f.each)
		if err != nil {
			return err
		}
		f.made = append(f.made, made)
		if _, err := s.start(fmt.Sprint("swarm", n), []string{"MUSTER_TOKEN=" + made.token}, "bin/swarm", "-endpoint", s.endpoint, "-count", fmt.Sprint(f.each), "-for", "1h"); err != nil {
			return err
		}
	}
	added := f.made[len(f.made)-stacks:]
	hosts, err := f.settle(s, added, "registered")
	if err != nil {
		return err
	}
	var assigning errgroup.Group
	assigning.SetLimit(32)
	for id, layer := range hosts {
		assigning.Go(func() error {
			_, err := s.api.AssignInstance(s.ctx, operator.AssignInstanceRequest{InstanceId: id, LayerIds: []string{layer}})
			return err
		})
	}
	if err := assigning.Wait(); err != nil {
		return err
	}
	_, err = f.settle(s, added, "online")
	return err
}

// settle waits until every host has a status and is not behind, and returns each one's layer to be.
func (f *fleet) settle(s *server, stacks []stack, status string) (layers map[string]string, err error) {
	layers = map[string]string{}
	for _, made := range stacks {
		err = cmp.Or(err, s.await(500*time.Millisecond, func() (bool, error) {
			all, err := s.api.DescribeInstanceSummaries(s.ctx, operator.DescribeInstanceSummariesRequest{StackId: made.id})
			done := len(all) == f.each
			for _, i := range all {
				if i.Status == "setup_failed" {
					return false, fmt.Errorf("the Setup of %s failed", i.Hostname)
				}
				layers[i.InstanceId], done = made.layer, done && i.Status == status && !i.Behind
			}
			return done, err
		}))
	}
	return layers, err
}

func (f *fleet) heartbeat(s *server, targets *target.List) error {
	before, err := cpu(s.pid)
	if err := cmp.Or(err, s.pause(f.hold)); err != nil {
		return err
	}
	after, cpuErr := cpu(s.pid)
	idle, idleErr := memory(s.pid, "VmRSS")
	peak, peakErr := memory(s.pid, "VmHWM")
	if err := cmp.Or(cpuErr, idleErr, peakErr); err != nil {
		return err
	}
	lost, unheard, faults := 0, 0, 0
	for n, made := range f.made {
		asked := time.Now()
		all, err := s.api.DescribeInstances(s.ctx, operator.DescribeInstancesRequest{StackId: made.id})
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
		log, err := os.ReadFile(filepath.Join(s.dir, fmt.Sprint("swarm", n, ".log")))
		if faults += strings.Count(string(log), "WARN"); err != nil {
			return err
		}
	}
	fmt.Printf("       heartbeating for %s took %.0f%% of a core, and ended at %.0f MiB; the agents logged %d warnings in all\n", f.hold, 100*(after-before)/f.hold.Seconds(), idle, faults)
	targets.Judge(peak <= mostServerMiB, "%.0f MiB at the server's peak, with %d instances (at most %d)", peak, f.stacks*f.each, mostServerMiB)
	targets.Judge(lost+unheard == 0, "%d instances were ever lost, and %d are unheard (none)", lost, unheard)
	return nil
}
