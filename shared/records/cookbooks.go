package records

import (
	"context"

	"muster/shared/cookbooks"
)

func indexKey(sha string) string { return "cookbooks/" + sha + ".index.json" }

// CookbooksIndex reads the index of an archive that has passed its checks.
func (db DB) CookbooksIndex(ctx context.Context, sha string) (*cookbooks.Index, error) {
	data, err := db.readBlob(ctx, indexKey(sha))
	if err != nil {
		return nil, err
	}
	return decode[*cookbooks.Index]("the blob "+indexKey(sha), data)
}

// PutCookbooksIndex records that an archive has passed its checks.
func (db DB) PutCookbooksIndex(ctx context.Context, sha string, index *cookbooks.Index) error {
	return db.PutBlob(ctx, indexKey(sha), encode(index))
}
