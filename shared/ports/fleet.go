package ports

import (
	"context"
	"errors"

	"muster/shared/protocol"
)

// Fleet is the service through which a doorbell reaches hosts, which it calls nodes.
// A platform whose agents poll has none.
type Fleet interface {
	// Address tells a host where to enrol.
	Address(ctx context.Context) (protocol.SSM, error)
	// Activate makes a new activation at each call, which is good for one host and soon expires.
	Activate(ctx context.Context, instanceID, hostname string) (protocol.Activation, error)
	// NodeOf returns the ID of the node that used an activation, or "" if none is known.
	NodeOf(ctx context.Context, activationID string) (string, error)
	// Release deletes an activation and deregisters its node, whose ID may be "". It may be called again.
	Release(ctx context.Context, activationID, nodeID string) error
	// Pings returns the ping status of those of the nodes that are known.
	Pings(ctx context.Context, nodeIDs []string) (map[string]string, error)
	// Prove returns the ID of the EC2 instance that signed a proof for this Muster instance,
	// or fails with ErrUnproven.
	Prove(ctx context.Context, instanceID string, proof protocol.EC2Proof) (string, error)
}

// ErrUnproven means that a proof was judged, and refused.
var ErrUnproven = errors.New("the host's EC2 identity is not proven")
