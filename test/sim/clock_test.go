package sim

import (
	"cmp"
	"container/heap"
	"encoding/binary"
	"hash"
	"sync"
	"testing/synctest"
	"time"
)

// clock takes the simulation's steps one at a time, each once every goroutine has come to rest.
//
// Goroutines of the product that run side by side do nothing to the world but ask for a step. Its time and
// its rank follow from what is asked, and not from who asked first, so Go's scheduler decides nothing.
type clock struct {
	// mu guards the whole world, and is held during each step.
	mu    sync.Mutex
	began time.Time
	steps steps
	count uint64
	// earlier tells a clock that sleeps of a new step.
	earlier chan struct{}
	// digest covers every step, and whatever else is written to it.
	digest hash.Hash64
}

type step struct {
	at          time.Duration
	rank, count uint64
	do          func()
}

type steps []*step

func (s steps) Len() int      { return len(s) }
func (s steps) Swap(a, b int) { s[a], s[b] = s[b], s[a] }
func (s *steps) Push(x any)   { *s = append(*s, x.(*step)) }

func (s steps) Less(a, b int) bool {
	return cmp.Or(cmp.Compare(s[a].at, s[b].at), cmp.Compare(s[a].rank, s[b].rank), cmp.Compare(s[a].count, s[b].count)) < 0
}

func (s *steps) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}

func (c *clock) now() time.Duration { return time.Since(c.began) }

// after adds a step from within a step.
func (c *clock) after(delay time.Duration, do func()) { c.add(delay, 0, do) }

func (c *clock) add(delay time.Duration, rank uint64, do func()) {
	c.count++
	heap.Push(&c.steps, &step{c.now() + delay, rank, c.count, do})
}

// ask adds a step from any other goroutine. The rank picks its delay, from least to three times that.
func (c *clock) ask(least time.Duration, rank uint64, do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	rank = mix(rank ^ uint64(c.now()))
	c.add(least+time.Duration(rank%uint64(2*least+1)), rank, do)
	select {
	case c.earlier <- struct{}{}:
	default:
	}
}

// runUntil takes steps until done says so. There is always a next step, since the sweep recurs.
func (c *clock) runUntil(done func() bool) {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		synctest.Wait()
		c.mu.Lock()
		if done() {
			c.mu.Unlock()
			return
		}
		wait := c.steps[0].at - c.now()
		if wait <= 0 {
			next := heap.Pop(&c.steps).(*step)
			c.digest.Write(binary.LittleEndian.AppendUint64(nil, uint64(next.at)^next.rank))
			next.do()
			c.mu.Unlock()
			continue
		}
		select {
		case <-c.earlier:
		default:
		}
		c.mu.Unlock()
		timer.Reset(wait)
		select {
		case <-timer.C:
		case <-c.earlier: // one of the product's own timers has fired
		}
	}
}

// mix is SplitMix64's finaliser.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func rankOf(actor uint64, words ...string) uint64 {
	for _, word := range words {
		for n := range len(word) {
			actor = (actor ^ uint64(word[n])) * 1099511628211
		}
	}
	return mix(actor)
}
