package functions_test

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/events"
	"muster/functions/compute"
	rules "muster/shared/lifecycle"
	"muster/shared/local"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/memory"
)

// site is a world with machines. It stands between the compute function and a cloud, and plays the machines' agents.
type site struct {
	*world
	cloud ports.Machines
	slow  *memory.Cloud

	mu sync.Mutex
	// log has the writes and the commands that ran, in order.
	log []string
	// edges counts the beginnings and ends of calls. The handler dies at the one numbered dieAt.
	edges, dieAt int
	// writesOnly leaves the reads out of that count.
	writesOnly bool
	// failing has the error for calls that begin with each text.
	failing map[string]error
	// draining keeps machines in the groups that they leave, and mute keeps agents from speaking.
	draining, mute bool

	launches map[string]ports.Launch // by machine
	agents   map[string]*agent       // by machine
}

func newSite(t *testing.T) *site {
	slow := memory.NewCloud()
	s := &site{world: newWorld(t), cloud: slow, slow: slow, failing: map[string]error{}, launches: map[string]ports.Launch{}, agents: map[string]*agent{}}
	secrets, err := local.OpenSecrets(filepath.Join(t.TempDir(), "key"))
	s.must(err)
	s.api.Machines = slow
	s.compute.Machines, s.compute.Balancers, s.compute.Secrets = s, s, secrets
	return s
}

func (s *site) pass(call string, do func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := call != "read" && call != "find"
	edge := func() {
		if s.writesOnly && !writes {
			return
		}
		if s.edges++; s.edges == s.dieAt {
			runtime.Goexit()
		}
	}
	edge()
	if writes {
		s.log = append(s.log, call)
	}
	for prefix, err := range s.failing {
		if strings.HasPrefix(call, prefix) {
			return err
		}
	}
	err := do()
	edge()
	return err
}

func (s *site) Launch(ctx context.Context, l ports.Launch) (id string, err error) {
	err = s.pass("launch "+l.Hostname, func() error {
		if id, err = s.cloud.Launch(ctx, l); err == nil {
			s.launches[id] = l
		}
		return err
	})
	return id, err
}

func (s *site) Find(ctx context.Context, token string) (id string, err error) {
	err = s.pass("find", func() error { id, err = s.cloud.Find(ctx, token); return err })
	return id, err
}

func (s *site) Read(ctx context.Context, id string) (m machine.Machine, err error) {
	err = s.pass("read", func() error { m, err = s.cloud.Read(ctx, id); return err })
	return m, err
}

func (s *site) Modify(ctx context.Context, seen machine.Machine, want machine.Spec, c machine.Change, join ports.Join) error {
	return s.pass("modify "+c.Field, func() error { return s.cloud.Modify(ctx, seen, want, c, join) })
}

func (s *site) Start(ctx context.Context, id string) error {
	return s.pass("start "+id, func() error { return s.cloud.Start(ctx, id) })
}

func (s *site) Stop(ctx context.Context, id string) error {
	return s.pass("stop "+id, func() error { return s.cloud.Stop(ctx, id) })
}

func (s *site) Reboot(ctx context.Context, id string) error {
	return s.pass("reboot "+id, func() error { return s.cloud.Reboot(ctx, id) })
}

func (s *site) Terminate(ctx context.Context, id string, force bool) error {
	return s.pass("terminate "+id, func() error { return s.cloud.Terminate(ctx, id, force) })
}

func (s *site) Join(_ context.Context, group, id string) error {
	return s.pass("join "+group+" "+id, func() error { return nil })
}

func (s *site) Leave(_ context.Context, group, id string) error {
	return s.pass("leave "+group+" "+id, func() error { return nil })
}

func (s *site) Drained(context.Context, string, string) (bool, error) { return !s.draining, nil }

func (s *site) tell(t events.Type, machineID string) {
	s.must(s.toCompute.Send(context.Background(), []events.Event{compute.MachineEvent(t, machineID, s.now)}, 0))
}

// tick lets two seconds pass, in which the agents do what waits and the cloud goes on.
func (s *site) tick() {
	s.t.Helper()
	s.now = s.now.Add(2 * time.Second)
	s.settle()
	for _, id := range slices.Sorted(maps.Keys(s.launches)) {
		if m, _ := s.cloud.Read(s.t.Context(), id); m.InstanceState == machine.StateRunning && !s.mute {
			s.playAgent(id)
		}
	}
	for _, id := range s.slow.GoOn() {
		s.tell(compute.StateChanged, id)
	}
	s.settle()
}

func (s *site) playAgent(id string) {
	s.t.Helper()
	a := s.agents[id]
	if a == nil {
		a = s.agent(s.launches[id].Hostname)
		a.sig.Machine = id
		a.sig.InstanceID = decoded[protocol.RegisterReply](s.world, a.register(s.launches[id].Join.Token)).InstanceID
		s.agents[id] = a
	}
	if next := a.next(); next != nil {
		a.runs = append(a.runs, decoded[protocol.Run](s.world, a.post(protocol.PathStart, protocol.StartRequest{CommandID: next.CommandID})))
		s.log = append(s.log, string(next.Type)+" "+a.name)
		decoded[struct{}](s.world, a.post(protocol.PathFinish, protocol.FinishRequest{CommandID: next.CommandID, Result: protocol.Result{Outcome: protocol.Succeeded}}))
	}
}

// run lets time pass without a sweep, for long enough that several machines change in turn.
func (s *site) run() {
	s.t.Helper()
	for range 30 {
		s.tick()
	}
}

// minutes lets time pass with sweeps.
func (s *site) minutes(n int) {
	s.t.Helper()
	for range n {
		s.tick()
		s.minute()
	}
}

func (s *site) instance(hostname string) rules.Instance {
	s.t.Helper()
	row, err := s.db.Row(s.t.Context(), s.stackID, hostname)
	id := row.Peer.ID
	if err != nil {
		id, err = s.db.FormerID(s.t.Context(), s.stackID, hostname)
		s.must(err)
	}
	i, err := s.db.Instance(s.t.Context(), id)
	s.must(err)
	return i
}

func (s *site) stack() rules.Stack {
	stack, err := s.db.Stack(s.t.Context(), s.stackID)
	s.must(err)
	return stack
}

func (s *site) balance(groups ...string) {
	after := s.stack()
	after.Layers[slices.IndexFunc(after.Layers, func(l rules.Layer) bool { return l.Shortname == "web" })].TargetGroups = groups
	var tx records.Tx
	tx.PutStack(s.stack(), after)
	s.must(s.db.Commit(s.t.Context(), &tx))
}

// request commits a request rule's step.
func (s *site) request(hostname string, rule func(rules.Instance, string, string, time.Time) (rules.Step, error)) {
	s.t.Helper()
	i := s.instance(hostname)
	step, err := rule(i, "asked", "op", s.now)
	s.must(err)
	var tx records.Tx
	tx.Step(i, step)
	s.must(s.db.Commit(s.t.Context(), &tx))
}

func stopGently(i rules.Instance, cause, by string, now time.Time) (rules.Step, error) {
	return rules.Stop(i, false, cause, by, now)
}

func (s *site) create(spec machine.Spec, hostnames ...string) {
	s.t.Helper()
	for _, name := range hostnames {
		ask[operator.CreateInstanceResult](s.world, "CreateInstance", operator.CreateInstanceRequest{
			StackId: s.stackID, LayerIds: []string{s.layers["web"]}, Hostname: name, Ec2: &spec,
		})
		s.request(name, rules.Start)
	}
}

// online brings instances online one after the other, so that the first has the machine i-1.
func (s *site) online(spec machine.Spec, hostnames ...string) *site {
	s.t.Helper()
	for _, name := range hostnames {
		s.create(spec, name)
		s.settle()
	}
	s.run()
	for _, name := range hostnames {
		s.has(name, rules.Online, "")
	}
	s.log = nil
	return s
}

func (s *site) change(over machine.Spec, hostnames ...string) {
	s.t.Helper()
	for _, name := range hostnames {
		s.request(name, func(i rules.Instance, cause, by string, now time.Time) (rules.Step, error) {
			return rules.Update(i, s.stack(), machine.Overlay(i.Launched.Spec, over), i.LayerIDs, "", cause, by, now)
		})
		s.settle()
	}
}

func (s *site) has(hostname string, status rules.Status, reason string) rules.Instance {
	s.t.Helper()
	i := s.instance(hostname)
	if i.Status != status || !strings.Contains(i.Reason+i.Launched.Failure+i.Launched.Waiting, reason) {
		s.t.Fatalf("%s is %s (%s; %s; %s), want %s (%s), after %q", hostname, i.Status, i.Reason, i.Launched.Failure, i.Launched.Fault, status, reason, s.log)
	}
	return i
}

// did checks and clears the log. Configure counts only where it is expected.
func (s *site) did(want string) {
	s.t.Helper()
	log := slices.DeleteFunc(s.log, func(entry string) bool {
		return strings.HasPrefix(entry, "configure") && !strings.Contains(want, entry)
	})
	if got := strings.Join(log, ", "); got != want {
		s.t.Errorf("\n got: %s\nwant: %s", got, want)
	}
	s.log = nil
}

func (s *site) wentThrough(hostname, want string) {
	s.t.Helper()
	history, _, err := s.db.History(s.t.Context(), s.instance(hostname).ID, records.Page{})
	s.must(err)
	var got string
	for _, change := range history {
		got += " " + string(change.To)
	}
	if !strings.HasSuffix(got, " "+want) {
		s.t.Errorf("%s went through%s, which should end in %s", hostname, got, want)
	}
}
