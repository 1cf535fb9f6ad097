package operators

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/refuse"
	"muster/shared/cookbooks"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

func (c call) createCookbooksUpload(ctx context.Context, r operator.CreateCookbooksUploadRequest) (result operator.CreateCookbooksUploadResult, err error) {
	if err := definition.CheckDigest("Sha256", r.Sha256); err != nil {
		return result, err
	}
	if r.Size <= 0 || r.Size > protocol.MaxCookbookBytes {
		return result, refuse.Invalid("the cookbook archive has %d bytes; the limit is %d MiB, so fetch big files with a recipe", r.Size, protocol.MaxCookbookBytes>>20)
	}
	key := records.CookbooksKey(r.Sha256)
	if stored, err := c.DB.KeepCookbooks(ctx, r.Sha256); stored || err != nil {
		return result, err
	}
	upload, err := c.DB.Blobs.UploadURL(ctx, key, r.Sha256, r.Size)
	return operator.CreateCookbooksUploadResult{Url: upload.URL, Headers: upload.Headers}, err
}

// index returns the index of an uploaded archive. The first time, it checks the
// archive and its dependencies, so that no host meets a problem that was there at publishing.
func (c call) index(ctx context.Context, sha string) (*cookbooks.Index, error) {
	if index, err := c.DB.CookbooksIndex(ctx, sha); !ports.IsLost(err) {
		return index, err
	}
	archive, err := c.DB.Blobs.Open(ctx, records.CookbooksKey(sha))
	if errors.Is(err, ports.ErrNotFound) {
		return nil, refuse.Invalid("no cookbook archive with the digest %s has been uploaded; call CreateCookbooksUpload first", sha)
	} else if err != nil {
		return nil, err
	}
	defer archive.Close()
	hash := sha256.New()
	index, err := cookbooks.Read(io.TeeReader(archive, hash))
	if err == nil {
		err = index.CheckDependencies()
	}
	if err != nil {
		return nil, refuse.Invalid("the cookbooks cannot be published: %v", err)
	}
	if _, err := io.Copy(hash, archive); err != nil {
		return nil, err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sha {
		return nil, refuse.Invalid("the stored cookbook archive %s is damaged; `muster apply` or update_custom_cookbooks stores it again", sha)
	}
	return index, c.DB.PutCookbooksIndex(ctx, sha, index)
}

// checkRecipes refuses what a configuration cannot run.
func (c call) checkRecipes(ctx context.Context, config lifecycle.Configuration, list definition.RecipeList) (err error) {
	if len(list.Recipes) == 0 {
		return nil
	}
	d := definition.Draft{Chef: config.Chef, CookbooksSHA256: config.CookbooksSHA256}
	if d.Repo, err = c.DB.ChefRepo(ctx, config.ChefRepoSHA256); err != nil {
		return err
	}
	return c.checkLists(ctx, d, list)
}

// checkLists refuses what a draft's cookbooks and roles cannot run.
func (c call) checkLists(ctx context.Context, d definition.Draft, lists ...definition.RecipeList) error {
	if d.CookbooksSHA256 == "" {
		return definition.CheckRecipes(lists, d.Checker(nil))
	}
	index, err := c.index(ctx, d.CookbooksSHA256)
	if err != nil {
		return err
	}
	return definition.CheckRecipes(lists, d.Checker(index))
}
