package records

import (
	"context"

	"muster/shared/chefrepo"
	"muster/shared/protocol"
)

// ChefRepoKey is the key of a gzipped protocol.ChefRepoBlob.
func ChefRepoKey(sha string) string { return "repos/" + sha + ".json.gz" }

// ChefRepo reads a configuration's roles, environments and data bags. The digest "" names none.
func (db DB) ChefRepo(ctx context.Context, sha string) (protocol.ChefRepo, error) {
	if sha == "" {
		return protocol.ChefRepo{}, nil
	}
	var blob protocol.ChefRepoBlob
	err := db.readGzipJSON(ctx, ChefRepoKey(sha), sha, &blob, &blob.Format)
	return blob.ChefRepo, err
}

// PutChefRepo stores them, and returns their digest.
func (db DB) PutChefRepo(ctx context.Context, repo protocol.ChefRepo) (string, error) {
	if chefrepo.IsEmpty(repo) {
		return "", nil
	}
	blob := gzipJSON(protocol.ChefRepoBlob{Format: protocol.Format, ChefRepo: repo})
	return Digest(blob), db.PutBlob(ctx, ChefRepoKey(Digest(blob)), blob)
}
