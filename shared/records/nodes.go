package records

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"muster/shared/ports"
	"muster/shared/protocol"
)

// NodesKey is the key of a stack's gzipped protocol.Nodes.
func NodesKey(stackID, sha string) string { return "peers/" + stackID + "/" + sha + ".json.gz" }

// ShareNodes stores what peers may see of the saved nodes with these digests, by instance ID, and returns
// its digest. It reads only the nodes that differ from those in the previous one.
func (db DB) ShareNodes(ctx context.Context, stackID, previousSHA string, digests map[string]string) (string, error) {
	if len(digests) == 0 {
		return "", nil
	}
	previous, err := db.nodes(ctx, stackID, previousSHA)
	if err != nil {
		return "", err
	}
	next := protocol.Nodes{Format: protocol.Format, Nodes: map[string]protocol.SharedNode{}}
	share := min(protocol.MaxSharedNodeBytes, protocol.MaxSharedNodesBytes/len(digests))
	var group errgroup.Group
	var adding sync.Mutex
	group.SetLimit(8)
	for _, id := range slices.Sorted(maps.Keys(digests)) {
		sha := digests[id]
		group.Go(func() (err error) {
			node := previous.Nodes[id]
			if node.SHA256 != sha {
				node, err = db.sharedNode(ctx, id, sha)
			}
			if len(node.Normal) > share {
				node.Normal, node.Withheld = nil, fmt.Sprintf("they are over the limit of %d KiB", share>>10)
			}
			adding.Lock()
			defer adding.Unlock()
			next.Nodes[id] = node
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	blob := gzipJSON(next)
	return Digest(blob), db.PutBlob(ctx, NodesKey(stackID, Digest(blob)), blob)
}

func (db DB) nodes(ctx context.Context, stackID, sha string) (nodes protocol.Nodes, err error) {
	if sha == "" {
		return nodes, nil
	}
	err = db.readGzipJSON(ctx, NodesKey(stackID, sha), sha, &nodes, &nodes.Format)
	return nodes, err
}

// sharedNode fails only if the blobs do. A host that saved nonsense must not stop its stack.
func (db DB) sharedNode(ctx context.Context, instanceID, sha string) (protocol.SharedNode, error) {
	node := protocol.SharedNode{SHA256: sha}
	data, err := db.readBlob(ctx, NodeKey(instanceID, sha))
	if err != nil && !errors.Is(err, ports.ErrNotFound) {
		return node, err
	}
	var saved struct{ Normal map[string]any }
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	switch {
	case Digest(data) != sha || decoder.Decode(&saved) != nil:
		node.Withheld = "they cannot be read"
	case !dropSecrets(saved.Normal, maxNodeDepth):
		node.Withheld = fmt.Sprintf("they are nested over %d deep", maxNodeDepth)
	default:
		node.Normal, _ = json.Marshal(saved.Normal) // it came from JSON
	}
	return node, nil
}

const maxNodeDepth = 32

// secretName matches the keys under which cookbooks keep the secrets that they make up themselves.
var secretName = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|(private|ssh|ssl|api|access|license|certificate)_?key|(^|_)(pass|pw|key)$`)

// dropSecrets reports whether the value is within the depth.
func dropSecrets(value any, depth int) bool {
	within := depth > 0
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if secretName.MatchString(key) {
				delete(value, key)
			} else {
				within = within && dropSecrets(item, depth-1)
			}
		}
	case []any:
		for _, item := range value {
			within = within && dropSecrets(item, depth-1)
		}
	}
	return within
}
