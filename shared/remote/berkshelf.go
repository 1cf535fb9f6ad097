package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"muster/shared/cookbooks"
	"muster/shared/shelf"
)

// pack takes the checkout or the archive at place. As in OpsWorks, its own cookbooks are laid over those of its Berksfile.
func (s Source) pack(ctx context.Context, place string) ([]byte, error) {
	if !s.Berkshelf {
		return cookbooks.Pack(ctx, cookbooks.Source(place))
	}
	listing, err := s.listLocked(ctx, place)
	if err != nil {
		return nil, err
	} else if listing == nil || len(listing.Cookbooks) == 0 {
		return cookbooks.Pack(ctx, cookbooks.Source(place))
	}
	const lock = "Berksfile.lock"
	list := func(_ context.Context, source cookbooks.Source, _ string) (*cookbooks.Listing, error) {
		if source == lock {
			return listing, nil
		}
		return nil, nil
	}
	packed, err := cookbooks.PackListed(ctx, list, nil, lock, cookbooks.Source(place))
	if errors.Is(err, cookbooks.ErrNoCookbook) { // a repository may have only a Berksfile
		packed, err = cookbooks.PackListed(ctx, list, nil, lock)
	}
	return packed.Archive, err
}

func (s Source) listLocked(ctx context.Context, place string) (*cookbooks.Listing, error) {
	scratch, err := os.MkdirTemp(filepath.Dir(place), "berkshelf-")
	if err != nil {
		return nil, err
	}
	top := place
	if s.Type != "git" {
		top = filepath.Join(scratch, "source")
		if err := cookbooks.Unpack(place, filepath.Base(place), top); err != nil {
			return nil, err
		}
		if entries, _ := os.ReadDir(top); len(entries) == 1 && entries[0].IsDir() { // it was just made
			top = filepath.Join(top, entries[0].Name())
		}
	}
	if top, err = filepath.EvalSymlinks(top); err != nil {
		return nil, err
	}
	return (&shelf.Shelf{Scratch: scratch, Within: top, Allow: s.allowInLock, Clone: s.cloneLocked}).ListLocked(ctx, top)
}

// allowInLock asks for a local source as well as an admin, since whoever can write to another server's repository or Supermarket chooses these URLs.
func (s Source) allowInLock(url string) error {
	if IsLocal(url) && (!s.ByAdmin || !IsLocal(s.URL)) {
		return errors.New("it may lead to the control plane's own disk, loopback or link, which a Berksfile may name only when an admin fetches " +
			"a source that lies there too; use another server, or publish with `muster apply`")
	}
	return nil
}

// cloneLocked lends the source's credentials only to its own server.
func (s Source) cloneLocked(ctx context.Context, url, commit, into string) (string, error) {
	other := Source{Type: "git", URL: url, Revision: commit}
	own, ownErr := transport.NewEndpoint(s.URL)
	if e, err := transport.NewEndpoint(url); s.Type == "git" && err == nil && ownErr == nil && e.Protocol == own.Protocol && e.Host == own.Host && e.Port == own.Port {
		other.Username, other.Password, other.SSHKey = s.Username, s.Password, s.SSHKey
	}
	if err := other.clone(ctx, into); err != nil {
		return "", fmt.Errorf("fetching %s: %w", cookbooks.Source(url), err)
	}
	return commit, nil
}
