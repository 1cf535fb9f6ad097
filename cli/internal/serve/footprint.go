package serve

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync/atomic"

	"muster/functions/api"
)

// Every agent keeps a connection and a long poll open, so what those hold is most of a large server's memory.
// A goroutine's stack stays about as large as it ever was, so deep work is done on one that ends.

// answer calls the api function, and sits out a long poll.
func answer(ctx context.Context, handler *api.Handler, request api.Request) api.Response {
	answered := make(chan api.Response, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil { // as the HTTP server would on its own goroutine
				slog.Error("a request made the server panic", "path", request.Path, "panic", fault, "stack", string(debug.Stack()))
				answered <- api.Response{Status: http.StatusInternalServerError}
			}
		}()
		answered <- handler.Serve(ctx, request)
	}()
	response := <-answered
	if response.Later != nil {
		return response.Later(ctx)
	}
	return response
}

// economise sets a server up to hold little for each connection.
func economise(server *http.Server) {
	// Replies have two headers, which are not worth a table.
	server.HTTP2 = &http.HTTP2Config{MaxEncoderHeaderTableSize: 1}
	if os.Getenv("GOGC") != "" {
		return
	}
	// With many connections most of the heap is theirs, and need not double between collections.
	const many, percent = 1000, 20
	var open atomic.Int64
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			open.Add(-1)
		} else if state == http.StateNew && open.Add(1) == many {
			debug.SetGCPercent(percent)
		}
	}
}
