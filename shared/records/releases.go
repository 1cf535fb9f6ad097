package records

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

// Release is one build of the agent.
type Release struct {
	Version string `json:"version"`
	// SHA256 has each binary's digest, by Go's name for its architecture.
	SHA256      map[string]string `json:"sha256"`
	PublishedAt time.Time         `json:"published_at"`
	// Retired is set on one that retention is about to delete.
	Retired bool `json:"retired,omitempty"`
}

// ID names the release by its version and its binaries. Records and users hold IDs, so what is hashed never changes with the format.
func (r Release) ID() string {
	hashed, _ := json.Marshal(envelope[map[string]string]{1, r.SHA256}) // strings cannot fail
	return r.Version + "@" + Digest(hashed)[:16]
}

// AgentKey is the key of an agent's binary.
func AgentKey(sha string) string { return "agents/" + sha }

const releasePrefix = "release#"

var currentReleaseKey = ports.Key{Partition: "agents", Sort: "current"}

func releaseKey(id string) ports.Key {
	return ports.Key{Partition: currentReleaseKey.Partition, Sort: releasePrefix + id}
}

// Release reads a release.
func (db DB) Release(ctx context.Context, id string) (Release, error) {
	return get[Release](ctx, db, releaseKey(id))
}

// Releases lists the releases that can be pinned, in order of ID.
func (db DB) Releases(ctx context.Context, page Page) ([]Release, string, error) {
	all, next, err := list[Release](ctx, db, ports.Query{Partition: currentReleaseKey.Partition, Prefix: releasePrefix}, page)
	return slices.DeleteFunc(all, func(r Release) bool { return r.Retired }), next, err
}

// CurrentReleaseID names the release that new hosts get, or is "" before the first.
func (db DB) CurrentReleaseID(ctx context.Context) (string, error) {
	return getOrZero[string](ctx, db, currentReleaseKey)
}

// AddRelease stores a new release, whose binaries are among the blobs.
func (tx *Tx) AddRelease(r Release) { tx.put(releaseKey(r.ID()), 0, r) }

// MakeCurrent has new hosts get a release.
func (tx *Tx) MakeCurrent(r Release) { tx.put(currentReleaseKey, ports.AnyVersion, r.ID()) }

// ReleaseOf reads the release that a stack's hosts get. Before the first is published, that is the zero Release.
func (db DB) ReleaseOf(ctx context.Context, s lifecycle.Stack) (r Release, err error) {
	id := s.Agent.ReleaseID
	if id == "" {
		if id, err = db.CurrentReleaseID(ctx); err != nil || id == "" {
			return r, err
		}
	}
	return db.Release(ctx, id)
}

// CurrentAgent is the digest of the current release's binary for an architecture.
func (db DB) CurrentAgent(ctx context.Context, architecture string) (digest string, err error) {
	id, err := db.CurrentReleaseID(ctx)
	if err != nil {
		return "", err
	}
	release, err := db.Release(ctx, id)
	return release.SHA256[architecture], err
}
