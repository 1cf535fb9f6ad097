// Package console serves an operator's own machine, and acts for that operator alone.
package console

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"muster/cli/internal/stock"
	"muster/shared/operator"
)

// Listen refuses any address but loopback, since whoever has the console's key has the operator's rights.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if err != nil || !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("the console listens only on loopback, not on %q; pass --listen 127.0.0.1:PORT", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with --listen", err)
	}
	return listener, nil
}

// Serve answers on the listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, door stock.Door) error {
	server := &http.Server{
		Handler:           guarded(listener.Addr().(*net.TCPAddr), door),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
	}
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

// guarded keeps out the web pages of other sites, also those whose name has been pointed at loopback.
func guarded(own *net.TCPAddr, door stock.Door) http.Handler {
	names := []string{own.String(), fmt.Sprint("localhost:", own.Port)}
	if own.Port == 80 { // which clients leave out
		names = append(names, "localhost", own.String()[:len(own.String())-len(":80")])
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		deny := func(format string, args ...any) {
			stock.Refuse(w, &operator.Error{Type: operator.AccessDenied, Message: fmt.Sprintf(format, args...)})
		}
		switch origin := r.Header.Get("Origin"); {
		case !slices.Contains(names, r.Host):
			deny("the console does not answer to the name %.80q; use http://%s", r.Host, own)
		case origin != "" && origin != "http://"+r.Host:
			deny("the console does not answer pages from %.80q", origin)
		case !stock.Takes(r):
			http.Error(w, "this is Muster's console; give its URL to an OpsWorks client as the endpoint", http.StatusNotFound)
		default:
			door.ServeHTTP(w, r)
		}
	})
}
