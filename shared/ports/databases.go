package ports

import "context"

// Databases knows where RDS's databases are.
type Databases interface {
	// Locate fails with ErrNotFound if the region has no such database, or with a *Refusal.
	Locate(ctx context.Context, region, arn string) (engine, address string, port int, err error)
}
