package protocol

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"slices"
)

// CookbookChanges turn a host's copy of the cookbooks into the run's. A host that cannot apply them fetches Run.Cookbooks.
type CookbookChanges struct {
	// Download is a gzipped tar, whose entries replace what the copy has under their names. Removals come first, and then folders.
	Download
	// From is the digest of the archive that the copy came from.
	From string `json:"from"`
	// TreeSHA256 is the Digest of the Tree that must result.
	TreeSHA256 string `json:"tree_sha256"`
}

// MaxCookbookChangesBytes is the most that is sent as changes. Beyond it, hosts fetch the whole archive.
const MaxCookbookChangesBytes = 32 << 20

// These PAX records mark the entries of CookbookChanges that have no content of their own.
const (
	// RemovedRecord marks a name that is gone.
	RemovedRecord = "MUSTER.removed"
	// CopyOfRecord names the file of the earlier copy that has this one's content.
	CopyOfRecord = "MUSTER.copy_of"
)

// Tree describes unpacked cookbooks, by slash-separated path.
type Tree map[string]TreeEntry

// TreeEntry is a folder, a file or a link.
type TreeEntry struct {
	// Mode has no permissions for a link.
	Mode fs.FileMode
	// Content is a file's SHA-256 or a link's target.
	Content string
}

// Digest covers every name, mode and content.
func (t Tree) Digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t)) {
		entry := t[name]
		fmt.Fprintf(sum, "%x %o %x\n", name, uint32(entry.Mode), entry.Content)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
