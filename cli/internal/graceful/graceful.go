// Package graceful runs an HTTP server for as long as a context lasts.
package graceful

import (
	"context"
	"net"
	"net/http"
	"time"
)

// Serve answers a listener's connections. When ctx ends, requests get a moment to finish.
func Serve(ctx context.Context, server *http.Server, listener net.Listener) error {
	server.ReadHeaderTimeout, server.IdleTimeout, server.MaxHeaderBytes = 10*time.Second, 2*time.Minute, 16<<10
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, done := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer done()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
