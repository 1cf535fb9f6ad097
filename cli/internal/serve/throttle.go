package serve

import (
	"fmt"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"muster/shared/protocol"
)

// An agent's busiest moment is a whole log, in 64 chunks. The strangers' burst lets 10,000 hosts behind one
// address each fetch the agent, register and send a first heartbeat at once, and sign the last two again.
const (
	agentRate, agentBurst       = 50, 500
	strangerRate, strangerBurst = 200, 60_000
	// forgetAfter is longer than any allowance takes to refill, and than a long poll.
	forgetAfter = 10 * time.Minute
)

var (
	errAgentRate = fmt.Errorf("this agent is over the limit of %d requests a second; wait, and try again", agentRate)
	errStrangers = fmt.Errorf("this address is over the limit of %d requests a second from callers that are not yet known; "+
		"stop whatever calls in a loop there, and try again", strangerRate)
)

// sender is an agent at an address or, without an instance, everyone else there. Every peer knows an
// agent's instance, but only the server knows its session.
type sender struct{ address, instanceID, session string }

func senderAt(remote string, claim protocol.Signature) sender {
	address, _, _ := net.SplitHostPort(remote) // the server wrote it
	return sender{address, strings.Clone(claim.InstanceID), strings.Clone(claim.Session)}
}

// throttle does the gateway's job of that name. An agent has an allowance of its own once a request of its
// has succeeded, so a loop at its address neither slows it nor makes the server remember made-up names.
type throttle struct {
	now func() time.Time

	mu         sync.Mutex
	allowances map[sender]*allowance
	prunedAt   time.Time
}

type allowance struct {
	*rate.Limiter
	usedAt time.Time
}

func newThrottle(now func() time.Time) *throttle {
	return &throttle{now: now, allowances: map[sender]*allowance{}}
}

// admit counts a request that claims to be from s, and says whether that is a known agent.
func (t *throttle) admit(s sender) (known bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.now()
	if now.Sub(t.prunedAt).Abs() > time.Minute {
		t.prunedAt = now
		maps.DeleteFunc(t.allowances, func(_ sender, a *allowance) bool { return now.Sub(a.usedAt).Abs() > forgetAfter })
	}
	a, refusal := t.allowances[s], errAgentRate
	if known = a != nil && s.instanceID != ""; !known {
		a, refusal = t.open(sender{address: s.address}, strangerRate, strangerBurst), errStrangers
	}
	// A refusal leaves the limiter's own time alone, so it must be told of a clock that was set back.
	if now.Before(a.usedAt) {
		a.SetLimitAt(now, a.Limit())
	}
	if a.usedAt = now; !a.AllowN(now, 1) {
		return known, refusal
	}
	return known, nil
}

// know notes that s has proved who it is.
func (t *throttle) know(s sender) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open(s, agentRate, agentBurst)
}

func (t *throttle) open(s sender, perSecond rate.Limit, burst int) *allowance {
	if t.allowances[s] == nil {
		t.allowances[s] = &allowance{rate.NewLimiter(perSecond, burst), t.now()}
	}
	return t.allowances[s]
}
