package serve

import (
	"io"
	"net/http"
	"time"
)

// patience is how long a call's body, or its reply, may take. A blob may take longer, but not stand still for longer.
const patience = time.Minute

// paced gives an upload as long as it keeps moving.
func paced(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			r = r.WithContext(r.Context()) // a copy, since the server looks at its own request's body
			r.Body = pacedBody{r.Body, http.NewResponseController(w)}
		}
		next.ServeHTTP(w, r)
	})
}

// A deadline fails only on a connection that has ended, which the read or the write then reports.

type pacedBody struct {
	io.ReadCloser
	control *http.ResponseController
}

func (b pacedBody) Read(p []byte) (int, error) {
	_ = b.control.SetReadDeadline(time.Now().Add(patience))
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		_ = b.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

// pacedReply ends a reply that nobody reads, and remembers its status.
type pacedReply struct {
	http.ResponseWriter
	status int
}

func (w *pacedReply) WriteHeader(status int) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *pacedReply) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience))
	return w.ResponseWriter.Write(p)
}

func (w *pacedReply) Unwrap() http.ResponseWriter { return w.ResponseWriter }
