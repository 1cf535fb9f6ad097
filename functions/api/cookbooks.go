package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"muster/shared/cookbooks"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

func checkDigest(field, sha string) error {
	if !protocol.IsSHA256(sha) {
		return invalid("%s is %.80q; give a SHA-256 digest in lower-case hex", field, sha)
	}
	return nil
}

func (c call) createCookbooksUpload(ctx context.Context, r operator.CreateCookbooksUploadRequest) (result operator.CreateCookbooksUploadResult, err error) {
	if err := checkDigest("Sha256", r.Sha256); err != nil {
		return result, err
	}
	if r.Size <= 0 || r.Size > protocol.MaxCookbookBytes {
		return result, invalid("the cookbook archive has %d bytes; the limit is %d MiB, so fetch big files with a recipe", r.Size, protocol.MaxCookbookBytes>>20)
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
		return nil, invalid("no cookbook archive with the digest %s has been uploaded; call CreateCookbooksUpload first", sha)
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
		return nil, invalid("the cookbooks cannot be published: %v", err)
	}
	if _, err := io.Copy(hash, archive); err != nil {
		return nil, err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sha {
		return nil, invalid("the stored cookbook archive %s is damaged; `muster apply` or update_custom_cookbooks stores it again", sha)
	}
	return index, c.DB.PutCookbooksIndex(ctx, sha, index)
}

// recipeList is a list of recipes, and its name in the stack file or the request.
type recipeList struct {
	place   string
	recipes []string
}

// eventsOf lists a layer's recipes by the stack file's names for the events.
func eventsOf(r lifecycle.Recipes) []recipeList {
	return []recipeList{{"setup", r.Setup}, {"configure", r.Configure}, {"deploy", r.Deploy}, {"undeploy", r.Undeploy}, {"shutdown", r.Shutdown}}
}

func recipesOfLayers(layers []lifecycle.Layer) []recipeList {
	var lists []recipeList
	for _, l := range layers {
		for _, event := range eventsOf(l.Recipes) {
			lists = append(lists, recipeList{"layers." + l.Shortname + "." + event.place, event.recipes})
		}
	}
	return lists
}

// checkRecipes refuses recipes that the stack's cookbooks do not have.
func (c call) checkRecipes(ctx context.Context, s lifecycle.Stack, lists []recipeList) (err error) {
	var index *cookbooks.Index
	if s.CookbooksSHA256 != "" {
		if index, err = c.index(ctx, s.CookbooksSHA256); err != nil {
			return err
		}
	}
	var p problems
	for _, list := range lists {
		if len(list.recipes) > maxListEntries {
			p.add("%s has %d recipes; the limit is %d, so gather them with include_recipe", list.place, len(list.recipes), maxListEntries)
			continue
		}
		for _, recipe := range list.recipes {
			if index == nil {
				p.add("%s: the recipe %.80s is not in the cookbooks, as the stack has none; set `cookbooks:` in the stack file", list.place, recipe)
			} else if err := index.CheckRecipe(recipe); err != nil {
				p.add("%s: %v", list.place, err)
			}
		}
	}
	return p.err()
}
