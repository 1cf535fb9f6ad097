// Package cookbooks keeps the host's copy of its stack's cookbooks.
package cookbooks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"muster/agent/internal/state"
	"muster/shared/protocol"
)

// Sync returns the folder under store that holds the cookbooks with this digest. If there is none, it
// has fetch fill a file with the verified archive. The folder appears whole or not at all, and then
// the other versions are dropped.
func Sync(store, digest string, fetch func(*os.File) error) (string, error) {
	if !protocol.IsSHA256(digest) {
		return "", fmt.Errorf("the cookbooks' digest %.80q is not a SHA-256", digest)
	}
	final := filepath.Join(store, digest)
	if _, err := os.Stat(final); err == nil {
		return final, nil
	}
	work := filepath.Join(store, "incoming")
	if err := os.RemoveAll(work); err != nil {
		return "", err
	}
	tree := filepath.Join(work, "tree")
	if err := os.MkdirAll(tree, 0o700); err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	archive, err := os.Create(filepath.Join(work, "archive"))
	if err != nil {
		return "", err
	}
	defer archive.Close()
	if err := fetch(archive); err != nil {
		return "", fmt.Errorf("downloading the cookbooks: %w", err)
	}
	if err := unpack(archive, tree, limits{protocol.MaxCookbookUnpackedBytes, protocol.MaxCookbookFiles}); err != nil {
		return "", fmt.Errorf("unpacking the cookbooks: %w", err)
	}
	// The name vouches for the content, so the content must reach the disk first.
	if err := unix.Syncfs(int(archive.Fd())); err != nil {
		return "", fmt.Errorf("writing the cookbooks to disk: %w", err)
	}
	if err := os.Rename(tree, final); err != nil {
		return "", err
	}
	return final, errors.Join(retireOthers(store, digest, work), state.SyncDir(store))
}

// retireOthers moves old versions into trash, so that none is ever half deleted under its own name.
func retireOthers(store, keep, trash string) error {
	entries, err := os.ReadDir(store)
	for _, entry := range entries {
		if name := entry.Name(); name != keep && protocol.IsSHA256(name) {
			err = errors.Join(err, os.Rename(filepath.Join(store, name), filepath.Join(trash, name)))
		}
	}
	return err
}
