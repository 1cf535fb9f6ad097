// Package api answers operators and agents. It checks each request against the
// present records and commits the step that accepts it; the lifecycle function
// makes every later move.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// OperatorPath is the route under which each operation has its name.
const OperatorPath = "/v1/"

// MaxRequestBytes limits an operator's request. It leaves room for base64 within Lambda's 6 MB.
const MaxRequestBytes = 4 << 20

// Handler is the api function.
type Handler struct {
	DB      records.DB
	Now     func() time.Time
	Secrets ports.Secrets
	// Backlogs are the queues, by name.
	Backlogs      map[string]ports.Backlog
	SweepInterval time.Duration
	// Region and Account go into ARNs.
	Region, Account string
	// Origin tells this installation's machines from any other's. It is empty where they do not outlive it.
	Origin string
	// CAFingerprint goes into join tokens, where the server has its own CA.
	CAFingerprint string
	// Bell serves long polls. It is nil where the doorbell reaches hosts by itself.
	Bell Bell
	// Fleet enrols hosts for such a doorbell, and is nil where there is none.
	Fleet ports.Fleet
	// Databases is nil where there is no RDS to ask.
	Databases ports.Databases
	// Machines is only read here; the compute function changes machines.
	Machines ports.Machines
	// LocalMachines says that machines are processes on this host, and that each request must agree to start one.
	LocalMachines bool
}

// Bell lets an agent wait for its doorbell.
type Bell interface {
	Mark(instanceID string) string
	Wait(ctx context.Context, instanceID, mark string) (rung bool)
}

// Request is a call, as the platform's front door hands it over.
type Request struct {
	Method, Path string
	Body         []byte
	// Caller is the operator whom the front door has authenticated, or "" if it has not.
	Caller string
	// Signature is the protocol.SignatureHeader of an agent's request.
	Signature string
	// Invocation is the operator.InvocationHeader, by which a resent request is known.
	Invocation string
}

// Response is the HTTP status and JSON body of a reply.
type Response struct {
	Status int
	Body   []byte
	// Headers, if any, outrank the usual ones.
	Headers map[string]string
	// Later, for a long poll, waits and then gives the real response. Until then it holds next to nothing.
	Later func(context.Context) Response
}

// Serve answers one request.
func (h Handler) Serve(ctx context.Context, r Request) Response {
	if name, ok := strings.CutPrefix(r.Path, OperatorPath); ok {
		result, err := h.serveOperator(ctx, name, r)
		if err != nil {
			return operatorFailure(ctx, name, err)
		}
		return reply(http.StatusOK, result)
	}
	if file, ok := strings.CutPrefix(r.Path, operator.InstallPath); ok && r.Method == http.MethodGet {
		return h.serveAgentFile(ctx, file)
	}
	result, err := h.serveAgent(ctx, r)
	if err != nil {
		return agentFailure(ctx, r.Path, err)
	}
	if p, ok := result.(poll); ok {
		return Response{Later: p.wait}
	}
	return reply(http.StatusOK, result)
}

func reply(status int, body any) Response {
	data, err := json.Marshal(body)
	if err != nil {
		panic(err) // replies hold only strings, numbers, times and checked JSON
	}
	return Response{Status: status, Body: data}
}

const (
	busyMessage  = "Muster is busy with other changes to the same records; try again"
	faultMessage = "Muster could not complete the request; the control plane's log says why"
)

func fault(err error) string {
	if ports.IsFull(err) {
		return ports.FullMessage
	}
	if errors.Is(err, ports.ErrDamaged) {
		return "Something that Muster stored is damaged; `muster doctor` says what, and how to mend it"
	}
	return faultMessage
}

func operatorFailure(ctx context.Context, operation string, err error) Response {
	var refusal lifecycle.Refusal
	var refused *operator.Error
	switch {
	case errors.As(err, &refused) && refused.Type == operator.UnrecognizedClient:
		return reply(http.StatusForbidden, refused)
	case errors.As(err, &refused) && refused.Type == operator.ThrottlingException:
		return reply(http.StatusTooManyRequests, refused)
	case errors.As(err, &refused):
		return reply(http.StatusBadRequest, refused)
	case errors.As(err, &refusal), errors.Is(err, ports.ErrNewerFormat):
		return reply(http.StatusBadRequest, operator.Error{Type: operator.ValidationException, Message: err.Error()})
	case errors.Is(err, ports.ErrConflict):
		return reply(http.StatusTooManyRequests, operator.Error{Type: operator.ThrottlingException, Message: busyMessage})
	case errors.Is(err, ports.ErrTooManyWrites):
		return reply(http.StatusBadRequest, invalid("This changes more layers and apps than one request can, so nothing changed. Apply half of the changes first."))
	}
	slog.ErrorContext(ctx, "an operation failed", "operation", operation, "error", err)
	return reply(http.StatusInternalServerError, operator.Error{Type: operator.InternalFailure, Message: fault(err)})
}

func agentFailure(ctx context.Context, path string, err error) Response {
	var refused *protocol.Error
	switch {
	case errors.Is(err, ports.ErrConflict):
		return reply(http.StatusTooManyRequests, protocol.Error{Code: protocol.CodeUnavailable, Message: busyMessage})
	case errors.Is(err, records.ErrRestoring), errors.Is(err, ports.ErrNewerFormat):
		return reply(http.StatusServiceUnavailable, protocol.Error{Code: protocol.CodeUnavailable, Message: err.Error()})
	case !errors.As(err, &refused):
		slog.ErrorContext(ctx, "an agent's request failed", "path", path, "error", err)
		return reply(http.StatusInternalServerError, protocol.Error{Code: protocol.CodeUnavailable, Message: fault(err)})
	case refused.Code == protocol.CodeInvalid:
		return reply(http.StatusBadRequest, refused)
	case refused.Code == protocol.CodeHostnameTaken, refused.Code == protocol.CodeCommandGone:
		return reply(http.StatusConflict, refused)
	}
	return reply(http.StatusForbidden, refused)
}

func invalid(format string, args ...any) error {
	return &operator.Error{Type: operator.ValidationException, Message: fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &operator.Error{Type: operator.ResourceNotFoundException, Message: fmt.Sprintf(format, args...)}
}

// missing turns a store's "not found" into OpsWorks' words for it.
func missing(err error, kind, id string) error {
	if errors.Is(err, ports.ErrNotFound) {
		return notFound("Unable to find %s with ID %.80s", kind, id)
	}
	return err
}

func deny(code, format string, args ...any) error {
	return &protocol.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
