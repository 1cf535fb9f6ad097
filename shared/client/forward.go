package client

import (
	"context"
	"net/http"

	"muster/shared/operator"
)

// Forward sends another client's request, once: whether to try again is for that client to decide.
// The invocation, if there is one, lets the server recognise a resend.
func (c *Client) Forward(ctx context.Context, operation string, body []byte, invocation string) ([]byte, error) {
	header := http.Header{}
	if invocation != "" {
		header.Set(operator.InvocationHeader, invocation)
	}
	return c.post(ctx, operation, body, header)
}
