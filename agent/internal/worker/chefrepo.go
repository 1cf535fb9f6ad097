package worker

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"muster/agent/internal/engine"
	"muster/agent/internal/mirror"
	"muster/shared/protocol"
)

// repoFile is the host's copy of the last protocol.ChefRepoBlob that it ran.
const repoFile = "chef-repo"

// chefRepo reads the run's chef-repo from the host's copy, or else from what fetch returns.
func (o order) chefRepo(fetch func() ([]byte, error)) (protocol.ChefRepo, error) {
	var repo protocol.ChefRepoBlob
	if o.Run.ChefRepo == nil {
		return repo.ChefRepo, nil
	}
	text, err := mirror.Copy(o.Root.State(repoFile)).Get(*o.Run.ChefRepo, !o.isPreview(), fetch)
	if err == nil {
		err = decodeBlob(text, &repo, &repo.Format)
	}
	if err != nil {
		return repo.ChefRepo, fmt.Errorf("fetching the roles, environments and data bags: %w", err)
	}
	return repo.ChefRepo, nil
}

// offerRepo tells the engine of the chef-repo. Recipes read the key from a file, which the caller removes.
func (o order) offerRepo(options *engine.Options, repo protocol.ChefRepo) error {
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
