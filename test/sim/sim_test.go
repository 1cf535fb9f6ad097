package sim

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/shared/operator"
	"muster/shared/protocol"
)

const usualSeeds = 250

var (
	seeds     = flag.Uint64("seeds", usualSeeds, "how many seeds to run")
	first     = flag.Uint64("first", 1, "the first of them")
	only      = flag.Uint64("seed", 0, "run this seed alone, and print its whole trace")
	showCalls = flag.Bool("calls", false, "add every call of a port to the trace")
	goOn      = flag.Bool("all", false, "go on after a seed has failed, and print no traces")
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Setenv("GODEBUG", os.Getenv("GODEBUG")+",tracebacklabels=1")
	debug.SetGCPercent(800)
	runtime.GOMAXPROCS(1) // one goroutine runs at a time, and a second thread would only spin
	if _, err := archives(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	m.Run()
}

// storm is the scene of one seed: some minutes of requests and faults, and then quiet. Most requests are about instances.
// In one seed of three, they are about what the hosts run instead, and the stack is larger and calmer, so that rollouts get somewhere.
func storm(w *world) {
	lasts, pace := w.between(time.Minute, 5*time.Minute), 90*time.Second
	size := pick(w, [2]int{3, 0}, [2]int{2, 1}, [2]int{1, 2}, [2]int{0, 2})
	runs := []time.Duration{2 * time.Second, 8 * time.Second, 30 * time.Second}
	if w.restless = 1; w.chance(1.0 / 3) {
		lasts, pace, w.restless = lasts+2*time.Minute, 10*time.Second, .1
		size, runs = pick(w, [2]int{4, 0}, [2]int{3, 2}, [2]int{2, 2}, [2]int{1, 3}), []time.Duration{time.Second, 5 * time.Second}
	}
	w.step(func() {
		w.oracle.compares = true
		w.reactsUntil = lasts + 5*time.Minute
		w.served, w.hasResources = w.chance(.12), w.chance(.5)
		w.boot()
		beat := pick(w, 30, 40, 60)
		w.declare(operator.Settings{
			HeartbeatSeconds: beat, SilenceTimeoutSeconds: 3 * beat, AnswerTimeoutSeconds: pick(w, 20, 60, 180),
			RunTimeoutSeconds: pick(w, 60, 240), BootTimeoutSeconds: pick(w, 60, 120, 300), ConfigureWaitSeconds: pick(w, 5, 30),
			AuditSeconds: pick(w, 0, 0, 0, 0, 300), Enforce: new(w.chance(.6)), CatchUp: new(w.chance(.9)),
		}, w.chance(.4))
		w.work = func(protocol.Run) (time.Duration, bool) {
			return w.between(100*time.Millisecond, pick(w, runs...)), w.chance(.1)
		}
		for n := range size[0] {
			w.newHost(fmt.Sprint("host", n+1), w.between(0, 10*time.Second))
		}
		for range size[1] {
			created := tell[operator.CreateInstanceResult](w, "CreateInstance", operator.CreateInstanceRequest{StackId: w.stackID, LayerIds: w.someLayers(), Ec2: w.someSpec()})
			tell[operator.Accepted](w, "StartInstance", operator.StartInstanceRequest{InstanceId: created.InstanceId})
		}
		w.note("stack", "served by muster serve: %t; %s", w.served, operation("", w.settings).Body)
		w.chooseFaults()
		w.haveMishaps()
		w.operate(size[0], size[1])
		w.makeChanges(pace)
		if w.chance(.3) {
			w.after(w.between(0, lasts), w.backUpAndRestore)
		}
	})
	w.pass(lasts)
	w.step(func() {
		w.rates = nil
		w.note("fate", "rests")
		w.lastBlow()
		if w.restless < 1 {
			w.after(w.between(0, time.Minute), w.lastChange)
		}
	})
	w.awaitRest(45 * time.Minute)
}

func play(t *testing.T, seed uint64) (w *world) {
	t.Helper()
	// A panic in one of the product's own goroutines ends the process, and its traceback then has this label.
	pprof.Do(t.Context(), pprof.Labels("seed", fmt.Sprint(seed)), func(context.Context) { w = inWorld(t, seed, storm) })
	return w
}

// traceLines is how much of a failed seed's trace is printed at first.
const traceLines = 80

func report(t *testing.T, seed uint64, w *world) {
	t.Helper()
	trace := ""
	if !*goOn && *only == 0 {
		trace = "\nthe end of its trace:\n" + strings.Join(w.trace[max(0, len(w.trace)-traceLines):], "\n")
	}
	t.Errorf("seed %d broke %s\nreplay it: go test ./test/sim -run Seeds -seed %d%s", seed, w.broken, seed, trace)
}

func TestSeeds(t *testing.T) {
	if *only != 0 {
		w := play(t, *only)
		if fmt.Println(strings.Join(w.trace, "\n")); w.broken != "" {
			report(t, *only, w)
		}
		return
	}
	reached := map[string]int{}
	for seed := *first; seed < *first+*seeds; seed++ {
		w := play(t, seed)
		if w.broken != "" {
			if report(t, seed, w); !*goOn {
				return
			}
		}
		for what, n := range w.reached {
			reached[what] += n
		}
	}
	for _, what := range slices.Sorted(maps.Keys(reached)) {
		t.Logf("%8d  %s", reached[what], what)
	}
	for _, what := range expected(*seeds) {
		if reached[what] == 0 {
			t.Errorf("%d seeds never reached %q", *seeds, what)
		}
	}
}

// usualPaths are the turns of deployments and restores that the usual number of seeds must reach, and rarePaths those that a long run must.
var (
	usualPaths = []string{
		"deploy passed", "deploy did not pass", "deploy was cancelled", "pin moved", "latecomer added",
		"rollback by deploy passed", "rollback by deploy for rollback-on-failure passed", "deploy for catch-up passed",
		"converge passed", "converge for rollout passed", "converge for rollout did not pass", "converge for rollout was cancelled",
		"converge for catch-up passed", "converge for preview passed", "candidate dropped", "a candidate ran in configure",
		"held back a failing app", "held back a failing configuration", "restored", "backed up while records changed", "has a configuration that a restore lost",
		"an audit shows drift: true", "an audit shows drift: false", "rebooted by its agent", "machine stopped in its turn",
		"volume made", "address allocated", "deleted as asked: vol", "deleted as asked: eip", "a healthy target stays through a rolling change",
	}
	rarePaths = []string{
		"held back a severing app", "held back a severing configuration", "second try at a flawed app", "second try at a flawed configuration",
		"rollback by converge passed", "rollback by deploy did not pass", "deploy for catch-up did not pass", "deploy for catch-up was cancelled",
		"converge for enforce passed", "a candidate ran in setup", "a candidate ran in deploy", "shown as none: app",
		"machine waits for a deployment", "machine is held out to catch up",
		"accepted AssignVolume", "accepted UnassignVolume", "accepted AssociateElasticIp", "accepted DisassociateElasticIp",
	}
)

// expected lists what so many seeds should reach.
func expected(seeds uint64) []string {
	if seeds < usualSeeds {
		return nil
	}
	all := slices.Concat([]string{lostRace}, usualPaths)
	for _, command := range strings.Fields("setup configure shutdown deploy undeploy execute_recipes converge exec patch reboot") {
		all = append(all, "ran "+command)
	}
	if seeds >= 10*usualSeeds {
		all = append(all, rarePaths...)
	}
	for _, f := range faults {
		all = append(all, string(f.fault))
	}
	for _, verb := range strings.Fields("Assign Unassign Deregister Create Start Stop Reboot Update Delete") {
		all = append(all, "accepted "+verb+"Instance")
	}
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if seeds >= 10*usualSeeds || !slices.Contains(seldom, name) {
			all = append(all, name)
		}
	}
	return all
}

func TestASeedReplaysExactly(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	digests := map[uint64]bool{}
	for seed := *first; seed < *first+max(2, *seeds/25); seed++ {
		runtime.GOMAXPROCS(1)
		once := play(t, seed)
		runtime.GOMAXPROCS(4)
		again := play(t, seed)
		if digests[once.digest.Sum64()] = true; once.digest.Sum64() == again.digest.Sum64() {
			continue
		}
		n := 0
		for n < min(len(once.trace), len(again.trace))-1 && once.trace[n] == again.trace[n] {
			n++
		}
		t.Fatalf("seed %d has the digests %x and %x; -calls narrows this down. Its traces part at\n%s\n%s",
			seed, once.digest.Sum64(), again.digest.Sum64(), once.trace[n], again.trace[n])
	}
	if len(digests) < 2 {
		t.Error("different seeds have one digest")
	}
}
