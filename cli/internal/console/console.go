// Package console serves an operator's own machine, and acts for that operator alone.
package console

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"muster/cli/internal/graceful"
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

// Serve answers OpsWorks' clients at the door, and browsers that have signed in with the pages, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, door stock.Door, signIn *SignIn, pages http.Handler) error {
	return graceful.Serve(ctx, &http.Server{Handler: guarded(listener.Addr().(*net.TCPAddr), door, signIn.guard(pages))}, listener)
}

// policy lets a page use the console's own script and style sheet, and nothing else. Only that script can make markup of text.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; " +
	"base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types page"

// guarded keeps out the web pages of other sites, also those whose name has been pointed at loopback.
func guarded(own *net.TCPAddr, door stock.Door, pages http.Handler) http.Handler {
	names := []string{own.String(), fmt.Sprint("localhost:", own.Port)}
	if own.Port == 80 { // which clients leave out
		names = append(names, "localhost", own.String()[:len(own.String())-len(":80")])
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Referrer-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		deny := func(format string, args ...any) {
			if message := fmt.Sprintf(format, args...); stock.Takes(r) {
				stock.Refuse(w, &operator.Error{Type: operator.AccessDenied, Message: message})
			} else {
				http.Error(w, message, http.StatusForbidden)
			}
		}
		switch origin := r.Header.Get("Origin"); {
		case !slices.Contains(names, r.Host):
			deny("the console does not answer to the name %.80q; use http://%s", r.Host, own)
		case origin != "" && origin != "http://"+r.Host:
			deny("the console does not answer pages from %.80q", origin)
		case strings.HasSuffix(r.Header.Get("Sec-Fetch-Site"), "-site") && r.Header.Get("Sec-Fetch-Dest") != "document":
			deny("the console does not answer other sites' pages")
		case !stock.Takes(r):
			pages.ServeHTTP(w, r)
		default:
			door.ServeHTTP(w, r)
		}
	})
}
