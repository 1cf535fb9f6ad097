// Package cookbooks keeps the host's copy of its stack's cookbooks.
package cookbooks

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/agent/internal/state"
	"muster/shared/protocol"
)

// Sync returns the folder under store that holds the cookbooks with this digest. If there is none, or it has
// changed since it was unpacked, it has fetch fill a file with the verified archive. The folder appears
// whole or not at all, and then the other versions are dropped.
func Sync(store, digest string, log io.Writer, fetch func(*os.File) error) (string, error) {
	if protocol.IsSHA256(digest) && Has(store, digest, log) {
		return filepath.Join(store, digest), nil
	}
	return install(store, digest, fetch, func(archive io.Reader, tree string) error { return unpack(archive, tree, protocolLimits) })
}

var protocolLimits = limits{protocol.MaxCookbookUnpackedBytes, protocol.MaxCookbookFiles}

// install has build make a folder from what fetch brings, and makes that the only version in store.
func install(store, digest string, fetch func(*os.File) error, build func(archive io.Reader, tree string) error) (string, error) {
	if !protocol.IsSHA256(digest) {
		return "", fmt.Errorf("the cookbooks' digest %.80q is not a SHA-256", digest)
	}
	final := filepath.Join(store, digest)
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
	if err := build(archive, tree); err != nil {
		return "", fmt.Errorf("unpacking the cookbooks: %w", err)
	}
	unpacked := receipt{Archive: digest}
	if unpacked.Tree, err = sumOfTree(tree); err != nil {
		return "", err
	}
	if err := retire(store, work); err != nil {
		return "", err
	}
	if err := os.Rename(tree, final); err != nil {
		return "", err
	}
	return final, state.Save(store+".json", unpacked)
}

// Has reports whether store holds the cookbooks with this digest, as they were unpacked. It changes nothing.
func Has(store, digest string, log io.Writer) bool {
	var unpacked receipt
	if state.Load(store+".json", &unpacked) != nil || unpacked.Archive != digest {
		return false
	}
	final := filepath.Join(store, digest)
	sum, err := sumOfTree(final)
	if err == nil && sum == unpacked.Tree {
		return true
	}
	if !errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintf(log, "muster: %s is not as it was published, so it is fetched again; change cookbooks with `muster apply`\n", final)
	}
	return false
}

// Held is the digest of the archive that was last unpacked in store, or "" if that is gone.
func Held(store string) string {
	var unpacked receipt
	_ = state.Load(store+".json", &unpacked) // without a receipt, there is none
	if _, err := os.Stat(filepath.Join(store, unpacked.Archive)); err != nil {
		return ""
	}
	return unpacked.Archive
}

// receipt says what an archive unpacked to.
type receipt struct {
	Archive string `json:"archive"`
	Tree    string `json:"tree"`
}

// sumOfTree is a digest of the names, modes and contents in a folder. It reads every file, since a failing disk changes no time stamp.
func sumOfTree(dir string) (string, error) {
	sum, buffer := sha256.New(), make([]byte, 64<<10)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		target, _ := os.Readlink(path) // empty for anything but a link
		fmt.Fprintf(sum, "\n%q %v %q ", strings.TrimPrefix(path, dir), info.Mode(), target)
		if !info.Mode().IsRegular() {
			return nil
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		fmt.Fprintln(sum, info.Size())
		_, err = io.CopyBuffer(sum, io.LimitReader(file, info.Size()), buffer)
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)), err
}

// retire moves every version into trash, so that none is ever half deleted under its own name.
func retire(store, trash string) error {
	entries, err := os.ReadDir(store)
	for _, entry := range entries {
		if name := entry.Name(); protocol.IsSHA256(name) {
			err = errors.Join(err, os.Rename(filepath.Join(store, name), filepath.Join(trash, name)))
		}
	}
	return err
}
