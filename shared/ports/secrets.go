package ports

import "context"

// Secrets encrypts values for storage.
type Secrets interface {
	// Seal binds the value to its owner, such as a stack's ID, so that it opens for no other.
	Seal(ctx context.Context, owner string, plain []byte) ([]byte, error)
	Open(ctx context.Context, owner string, sealed []byte) ([]byte, error)
}
