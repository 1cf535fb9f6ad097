package sim

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"muster/shared/operator"
	"muster/shared/ports"
	"muster/test/memory"
)

// world is one installation with one stack, and all that surrounds it.
type world struct {
	clock
	t *testing.T
	// random is for steps alone, which are taken in a fixed order.
	random *rand.Rand
	// rates has the chance of each fault at each occasion for it. It is empty while all is quiet.
	rates map[fault]float64
	// reactsUntil is when the operator goes home.
	reactsUntil time.Duration
	// restless is the chance that the operator meddles with an instance that needs nothing.
	restless float64
	// reached counts faults, transitions and kinds of run.
	reached map[string]int
	trace   []string
	// broken is the first invariant that did not hold.
	broken string
	// over is closed at the end, and running counts the goroutines that must then return.
	over    chan struct{}
	running sync.WaitGroup
	idle    chan func()

	store *memory.Store
	holds map[ports.Key]hold
	blobs memory.Blobs
	plane
	cloud  cloud
	hosts  []*host
	oracle oracle
	meter  meter
	// work says how a run will go.
	work workload

	settings              operator.Settings
	stackID, appID, token string
	layerIDs              []string
	heals                 bool
	// hasResources gives the first layer a volume and an address.
	hasResources bool
	// artifacts are by name. The app declares firstRelease, and lastRelease is the last that a deploy or a canary was made for.
	artifacts                 map[string]*artifact
	firstRelease, lastRelease *artifact
	backup                    *backup
	reading                   *reading
}

var crcTable = crc64.MakeTable(crc64.ECMA)

// inWorld runs a scene in a world of its own, and returns what is left of that.
func inWorld(t *testing.T, seed uint64, scene func(*world)) (w *world) {
	cryptotest.SetGlobalRandom(t, seed)
	uuid.SetRand(cryptorand.Reader)
	synctest.Test(t, func(t *testing.T) {
		w = &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), reached: map[string]int{}, over: make(chan struct{}), idle: make(chan func())}
		w.began, w.earlier, w.digest = time.Now(), make(chan struct{}, 1), crc64.New(crcTable)
		w.cloud, w.oracle, w.artifacts = newCloud(w), newOracle(w), map[string]*artifact{}
		w.wire()
		defer w.end()
		scene(w)
	})
	return w
}

func (w *world) end() {
	w.mu.Lock()
	for _, h := range w.hosts {
		h.kill()
	}
	close(w.over)
	close(w.idle)
	w.mu.Unlock()
	w.running.Wait()
}

// pass lets time pass, unless an invariant breaks.
func (w *world) pass(d time.Duration) {
	passed := false
	w.step(func() { w.after(d, func() { passed = true }) })
	w.runUntil(func() bool { return passed || w.broken != "" })
}

// step is for a scene that touches the world.
func (w *world) step(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) note(who, format string, args ...any) {
	line := fmt.Sprintf("%9.3f  %-10s ", w.now().Seconds(), who) + fmt.Sprintf(format, args...)
	w.digest.Write([]byte(line))
	w.trace = append(w.trace, line)
}

func (w *world) breaks(rule invariant, format string, args ...any) {
	if w.broken == "" {
		w.broken = fmt.Sprintf("%q: %s", rule, fmt.Sprintf(format, args...))
		w.note("oracle", "BROKEN %s", w.broken)
	}
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Fatal(err)
	}
}

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)+1))
}

func pick[T any](w *world, from ...T) T { return from[w.random.IntN(len(from))] }

// unseen is the context of what the simulation itself reads and writes, which takes no time and meets no fault.
var unseen = context.Background()
