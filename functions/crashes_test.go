package functions_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"muster/functions/compute"
	"muster/shared/aws/machines"
	"muster/shared/installation"
	rules "muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/records"
	"muster/test/moto"
	"muster/test/standin"
)

// atEachEdge runs a scene with the handler dying at the first edge of a call, then at the second, and so on.
// The scene calls arm where the counting begins.
func atEachEdge(t *testing.T, open func(*testing.T) *site, scene func(s *site, arm func())) {
	for edge, died := 1, true; died && !t.Failed(); edge++ {
		t.Run(fmt.Sprint(edge), func(t *testing.T) {
			s := open(t)
			scene(s, func() { s.edges, s.dieAt = 0, edge })
			if died = s.edges >= edge; !died && edge < 5 {
				t.Error("the scene made too few calls to be a launch")
			}
		})
	}
}

// until lets time pass, with sweeps, until web1 rests in a status.
func (s *site) until(status rules.Status) rules.Instance {
	s.t.Helper()
	for range 10 {
		s.tick()
		if i := s.instance("web1"); i.Status == status && i.UnderWay() == "" {
			break
		}
		s.minute()
	}
	return s.has("web1", status, "")
}

func TestACrashAtAnyWriteToEC2OfALaunchOrAReplacementLeavesOneMachine(t *testing.T) {
	server, err := moto.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	account := server.NewAccount() // shared, as moto takes long to furnish one
	var client *ec2.Client
	open := func(t *testing.T) *site {
		s := newSite(t)
		s.writesOnly = true // moto is slow, and the next test dies at the reads too
		front := standin.NewEC2(account, func(id, _ string) { s.tell(compute.StateChanged, id) })
		config := moto.Config(t, front)
		client, s.cloud = ec2.NewFromConfig(config), machines.New(config, machines.Options{Installation: s.stackID, Endpoint: "https://muster.example"})
		digest := records.Digest([]byte("an agent"))
		release := records.Release{Version: "1", SHA256: map[string]string{"amd64": digest, "arm64": digest}}
		var tx records.Tx
		tx.AddRelease(release)
		tx.MakeCurrent(release)
		s.must(s.db.Commit(t.Context(), &tx))
		return s
	}
	// EC2 itself is asked, so that a machine of which the adapter never told would show.
	onlyOne := func(s *site, ever int) {
		s.t.Helper()
		l := s.until(rules.Online).Launched
		all, err := client.DescribeInstances(s.t.Context(), &ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: new("tag:" + installation.Tag), Values: []string{s.stackID}}}})
		s.must(err)
		for _, r := range all.Reservations {
			for _, m := range r.Instances {
				if ever--; (m.State.Name == types.InstanceStateNameTerminated) == (*m.InstanceId == l.MachineID) {
					s.t.Errorf("%s is %s, and the instance has %s", *m.InstanceId, m.State.Name, l.MachineID)
				}
			}
		}
		seen, err := s.cloud.Read(s.t.Context(), l.MachineID)
		if plan := machine.Plan(l.Spec, l.Applied, seen); ever != 0 || err != nil || len(plan) > 0 {
			s.t.Errorf("%d machines too many were launched; the read gave %v, and the plan %+v", -ever, err, plan)
		}
	}
	spec := machine.Spec{AMI: "ami-12c6146b", InstanceType: "t3.small"}
	t.Run("launch", func(t *testing.T) {
		atEachEdge(t, open, func(s *site, arm func()) {
			arm()
			s.create(machine.Overlay(spec, machine.Spec{SourceDestCheck: new(false)}), "web1")
			onlyOne(s, 1)
		})
	})
	t.Run("replacement", func(t *testing.T) {
		atEachEdge(t, open, func(s *site, arm func()) {
			s.create(spec, "web1")
			s.until(rules.Online)
			arm()
			s.change(machine.Spec{AMI: "ami-1812c061"}, "web1")
			onlyOne(s, 2)
		})
	})
}

func TestACrashAtAnyCallOfALaunchOrAReplacementLeavesOneMachine(t *testing.T) {
	atEachEdge(t, newSite, func(s *site, arm func()) {
		arm()
		s.create(plain, "web1")
		s.until(rules.Online)
		s.change(machine.Spec{AMI: "ami-2"}, "web1")
		if id := s.until(rules.Online).Launched.MachineID; len(s.launches) != 2 || len(s.slow.Machines) != 1 || id != "i-2" {
			s.t.Errorf("%d launches left %v, after %q", len(s.launches), s.slow.Machines, s.log)
		}
	})
}

func TestAStopOrADeleteInTheMiddleOfALaunchThatCrashedLeaksNothing(t *testing.T) {
	for status, rule := range map[rules.Status]func(rules.Instance, string, string, time.Time) (rules.Step, error){rules.Stopped: stopGently, rules.Deleted: rules.Retire} {
		t.Run(string(status), func(t *testing.T) {
			atEachEdge(t, newSite, func(s *site, arm func()) {
				arm()
				s.create(plain, "web1")
				s.settle()
				s.request("web1", rule)
				l := s.until(status).Launched
				want := map[rules.Status]int{rules.Stopped: 1}[status]
				if len(s.launches) != 1 || len(s.slow.Machines) != want || want == 1 && s.slow.Machines[l.MachineID].InstanceState != machine.StateStopped {
					s.t.Errorf("%d launches left %v, after %q", len(s.launches), s.slow.Machines, s.log)
				}
			})
		})
	}
}
