// Package operator holds the shapes of the API that operators call, as
// POST /v1/{operation} signed with SigV4.
//
// Operations and fields have the names and JSON shapes that OpsWorks Stacks gave
// them. Those that Muster adds are marked "Muster's own". A request with a field
// that is not here is refused. An operation that returns nothing replies with {}.
package operator

import (
	"encoding/json"
	"time"
)

// SigningName is the service for which requests are signed. It is API Gateway's.
const SigningName = "execute-api"

// Filtered stands for a secret in a reply. In a request it keeps the stored value.
const Filtered = "*****FILTERED*****"

// Error is the body of a refusal.
type Error struct {
	Type    string `json:"__type"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// The types of error. The last two are passing faults.
const (
	ValidationException       = "ValidationException"
	ResourceNotFoundException = "ResourceNotFoundException"
	UnknownOperationException = "UnknownOperationException"
	UnrecognizedClient        = "UnrecognizedClientException"
	InvalidSignature          = "InvalidSignatureException"
	AccessDenied              = "AccessDeniedException"
	ThrottlingException       = "ThrottlingException"
	InternalFailure           = "InternalFailure"
)

// Time is written as OpsWorks wrote it: 2013-07-25T18:57:47+00:00.
type Time struct{ time.Time }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	return json.Marshal(t.UTC().Format("2006-01-02T15:04:05-07:00"))
}

// Page is Muster's own part of every list request. A reply that has a NextToken
// is continued by sending the same request with that token.
type Page struct {
	MaxResults int    `json:",omitempty"`
	NextToken  string `json:",omitempty"`
}

// Empty is the reply of an operation that returns nothing.
type Empty struct{}
