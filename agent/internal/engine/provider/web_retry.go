package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"

	"muster/agent/internal/backoff"
)

// statusError is an answer that is neither success nor 304.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(s), http.StatusText(int(s)))
}

// mayPass tells whether a failure is of the kinds that a later attempt may not meet.
func mayPass(err error) bool {
	var (
		status  statusError
		lookup  *net.DNSError
		network net.Error
	)
	if errors.As(err, &status) {
		return status >= http.StatusInternalServerError
	}
	for _, kind := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, syscall.EHOSTUNREACH} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return errors.As(err, &lookup) || errors.As(err, &network) && network.Timeout()
}

// retrying repeats an attempt as Chef::Config says. A why-run makes only one.
func (w web) retrying(ctx context.Context, r Request, what string, attempt func() error) error {
	delay := time.Duration(w.RetryDelay * float64(time.Second))
	for retry := 1; ; retry++ {
		err := attempt()
		if err == nil || retry > w.Retries || r.WhyRun || ctx.Err() != nil || !mayPass(err) {
			return err
		}
		_, _ = fmt.Fprintf(r.Output, "WARN: %s: %v; trying again in %s (%d of %d)\n", what, err, delay, retry, w.Retries)
		if err := backoff.Sleep(ctx, delay); err != nil {
			return err
		}
	}
}
