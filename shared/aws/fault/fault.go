// Package fault tells AWS's refusals, which are final, from its passing faults.
package fault

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/transport/http"

	"muster/shared/ports"
)

// Is says whether AWS answered with a code and, if any are given, one of the phrases, which are in lower case.
func Is(err error, code string, phrases ...string) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && answer.ErrorCode() == code && (len(phrases) == 0 || slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(strings.ToLower(answer.ErrorMessage()), phrase)
	}))
}

// Judge returns a *ports.Refusal if AWS refused, and otherwise err. Passing lists the service's own passing codes.
func Judge(err error, passing ...string) error {
	answer, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err
	}
	code := answer.ErrorCode()
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	_, timedOut := retry.DefaultRetryableErrorCodes[code]
	reply, _ := errors.AsType[interface {
		error
		HTTPResponse() *http.Response
	}](err)
	// A lack of capacity has a server's status, but may last for hours.
	broken := reply != nil && reply.HTTPResponse().StatusCode >= 500 && !strings.HasPrefix(code, "Insufficient")
	if throttled || timedOut || broken || code == "RequestExpired" || code == "ExpiredToken" || slices.Contains(passing, code) {
		return err
	}
	return &ports.Refusal{Code: code, Message: answer.ErrorMessage()}
}
