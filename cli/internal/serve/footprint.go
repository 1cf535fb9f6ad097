package serve

import (
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"muster/functions/api"
	rules "muster/shared/lifecycle"
	"muster/shared/protocol"
)

// Every agent keeps a connection and a long poll open, so what those hold is most of a large server's memory.
// A goroutine's stack stays about as large as it ever was, so deep work is done on one that ends.

const (
	// agentCalls is how many calls from agents are worked on at once. Most of them are waiting to share the store's next sync.
	agentCalls = 256
	// crowdedCalls at once are more than hosts make while the server keeps up with them.
	crowdedCalls = 64
	// longestTurn is well under the 30 s after which an agent gives a call up. Otherwise an overloaded server
	// would work only on calls that are about to be given up, and none would succeed.
	longestTurn = 15 * time.Second
)

// answerer calls the api function. Agents' calls wait their turn in order of arrival, while they hold little. Operators' do not wait.
type answerer struct {
	handler  *api.Handler
	working  chan struct{}
	crowding *crowding
}

func newAnswerer(handler *api.Handler, c *crowding) answerer {
	return answerer{handler, make(chan struct{}, agentCalls), c}
}

// crowding is when the server last worked on more than crowdedCalls, and when it last turned a call away.
type crowding struct{ at, refusedAt atomic.Pointer[time.Time] }

func (c *crowding) load() (load rules.Load) {
	if at := c.at.Load(); at != nil {
		load.Overloaded = time.Since(*at) < 5*time.Second
	}
	if at := c.refusedAt.Load(); at != nil {
		load.RefusedAt = *at
	}
	return load
}

// answer also sits out a long poll, which takes no turn.
func (a answerer) answer(ctx context.Context, request api.Request, fromOperator bool) api.Response {
	arrived := time.Now()
	if !fromOperator && !a.awaitTurn(ctx) {
		body, _ := json.Marshal(protocol.Error{Code: protocol.CodeUnavailable, Message: "the server is too busy to answer; try again"}) // it has only text
		return api.Response{Status: http.StatusServiceUnavailable, Body: body}
	}
	answered := make(chan api.Response, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil { // as the HTTP server would on its own goroutine
				slog.Error("a request made the server panic", "path", request.Path, "panic", fault, "stack", string(debug.Stack()))
				answered <- api.Response{Status: http.StatusInternalServerError}
			}
		}()
		answered <- a.handler.Serve(ctx, request)
	}()
	response := <-answered
	if !fromOperator {
		<-a.working
	}
	if response.Later != nil {
		// The agent counts a long poll from when it asked.
		ctx, cancel := context.WithDeadline(ctx, arrived.Add(protocol.MaxWait))
		defer cancel()
		return response.Later(ctx)
	}
	return response
}

func (a answerer) awaitTurn(ctx context.Context) bool {
	select {
	case a.working <- struct{}{}:
		if len(a.working) > crowdedCalls {
			a.crowding.at.Store(new(time.Now()))
		}
		return true
	case <-ctx.Done():
	case <-time.After(longestTurn):
		a.crowding.refusedAt.Store(new(now()))
	}
	return false
}

// writeInPieces keeps each frame of a reply small, since a connection keeps a buffer for the largest that it ever sent.
func writeInPieces(w http.ResponseWriter, body []byte) {
	const piece = 2000
	for ; len(body) > piece; body = body[piece:] {
		if _, err := w.Write(body[:piece]); err != nil || http.NewResponseController(w).Flush() != nil {
			return // the caller has gone
		}
	}
	_, _ = w.Write(body)
}

// economise sets a server up to hold little for each connection.
func economise(server *http.Server) {
	// Replies have a few headers, which are not worth a table. A connection also keeps a buffer for the largest frame that it ever read.
	server.HTTP2 = &http.HTTP2Config{MaxEncoderHeaderTableSize: 1, MaxReadFrameSize: 16 << 10}
	if os.Getenv("GOGC") != "" {
		return
	}
	// With many connections most of the heap is theirs, and need not double between collections. Past a few,
	// the room for garbage stays about the same, down to a share below which collecting would take most of the CPU.
	const few, step, leastPercent = 2800, 250, 20
	var mu sync.Mutex
	open, tunedFor := 0, 0
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state != http.StateNew && state != http.StateClosed {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if state == http.StateNew {
			open++
		} else {
			open--
		}
		if max(open-tunedFor, tunedFor-open) >= step {
			tunedFor = open
			debug.SetGCPercent(max(leastPercent, 100*few/max(open, few)))
		}
	}
}
