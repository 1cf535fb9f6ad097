package worker

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"muster/agent/internal/engine"
	"muster/agent/internal/state"
	"muster/shared/protocol"
)

// repoFile is the host's copy of the last protocol.ChefRepoBlob that it ran.
const repoFile = "chef-repo.json.gz"

// chefRepo reads the run's chef-repo from the host's copy, or else from what fetch returns.
func (o order) chefRepo(fetch func() ([]byte, error)) (_ protocol.ChefRepo, err error) {
	var repo protocol.ChefRepoBlob
	if o.Run.ChefRepo == nil {
		return repo.ChefRepo, nil
	}
	blob, _ := os.ReadFile(o.Root.State(repoFile)) // without a good one, it is fetched
	if fmt.Sprintf("%x", sha256.Sum256(blob)) != o.Run.ChefRepo.SHA256 {
		if blob, err = fetch(); err == nil && !o.isPreview() {
			err = state.Write(o.Root.State(repoFile), blob)
		}
	}
	if err == nil {
		err = unzipJSON(blob, &repo, &repo.Format)
	}
	if err != nil {
		return repo.ChefRepo, fmt.Errorf("fetching the roles, environments and data bags: %w", err)
	}
	return repo.ChefRepo, nil
}

// offerRepo tells the engine of the chef-repo. Recipes read the key from a file, which the caller removes.
func (o order) offerRepo(options *engine.Options, repo protocol.ChefRepo) error {
	options.LayerRunLists = map[string][]string{}
	for _, layer := range o.Run.Layers {
		options.LayerRunLists[layer.Shortname] = layer.RunList
	}
	if o.Run.ChefRepo != nil {
		options.Repo, options.Environment = repo, cmp.Or(repo.Environment, "_default")
		options.SaveLevels = o.Run.Type == protocol.Setup || o.Run.Type == protocol.Converge
	}
	if o.Run.DataBagSecret == "" {
		return nil
	}
	options.DataBagSecretPath = filepath.Join(o.runDir(o.Run.CommandID), "data-bag-secret")
	return os.WriteFile(options.DataBagSecretPath, []byte(o.Run.DataBagSecret), 0o600)
}
