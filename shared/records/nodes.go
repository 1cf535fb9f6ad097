package records

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"golang.org/x/sync/errgroup"

	"muster/shared/lifecycle"
	"muster/shared/ordered"
	"muster/shared/pattern"
	"muster/shared/ports"
	"muster/shared/protocol"
)

// NodesKey is the key of a stack's gzipped protocol.Nodes.
func NodesKey(stackID, sha string) string { return "peers/" + stackID + "/" + sha + ".json.gz" }

// RenewNodes has a Watch name the saved nodes of these rows, as peers may see them. lost says that the blob which it names is gone.
func (db DB) RenewNodes(ctx context.Context, stackID string, w *lifecycle.Watch, rows []lifecycle.Row, lost bool) error {
	digests := map[string]string{}
	for _, row := range rows {
		if row.NodeSHA256 != "" {
			digests[row.Peer.ID] = row.NodeSHA256
		}
	}
	list, err := json.Marshal(digests)
	of := SharingRules + Digest(list)
	if err != nil || of == w.NodesOf && !lost {
		return err
	}
	if !strings.HasPrefix(w.NodesOf, SharingRules) {
		w.NodesSHA256 = ""
	}
	sha, whole, err := db.ShareNodes(ctx, stackID, w.NodesSHA256, digests)
	if w.NodesSHA256, w.NodesOf = sha, of; !whole {
		w.NodesOf = SharingRules // the next look tries again, as a host mends its node without changing the digest
	}
	return err
}

// ShareNodes stores what peers may see of the saved nodes with these digests, by instance ID, and returns
// its digest. It reads only the nodes that differ from those in the previous one. It is not whole if a node could not be read.
func (db DB) ShareNodes(ctx context.Context, stackID, previousSHA string, digests map[string]string) (sha string, whole bool, err error) {
	if len(digests) == 0 {
		return "", true, nil
	}
	previous, err := db.nodes(ctx, stackID, previousSHA)
	if err != nil && !ports.IsLost(err) {
		return "", false, err
	}
	ids, share := slices.Sorted(maps.Keys(digests)), min(protocol.MaxSharedNodeBytes, protocol.MaxSharedNodesBytes/len(digests))
	texts := make([][]byte, len(ids))
	var group errgroup.Group
	var broken atomic.Bool
	group.SetLimit(8)
	for n, id := range ids {
		texts[n] = previous[id]
		if was, _ := protocol.Summary(texts[n]); was.SHA256 == digests[id] && was.Withheld != unreadable && len(texts[n]) <= share {
			continue
		}
		group.Go(func() error {
			node, err := db.sharedNode(ctx, id, digests[id])
			if len(node.Facts)+len(node.Normal) > share {
				node.Facts, node.Normal, node.Levels, node.Withheld = nil, nil, nil, fmt.Sprintf("they are over the limit of %d KiB", share>>10)
			} else if len(node.Facts)+len(node.Normal)+len(node.Levels) > share {
				node.Levels, node.Withheld = nil, fmt.Sprintf("it sees only the normal ones, as all are over the limit of %d KiB", share>>10)
			}
			if texts[n], _ = json.Marshal(node); node.Withheld == unreadable { // it came from JSON
				broken.Store(true)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", false, err
	}
	blob := gzipLines("nodes", "{}", len(ids), func(n int) []byte { return fmt.Appendf(nil, "%q:%s", ids[n], texts[n]) })
	return Digest(blob), !broken.Load(), db.PutBlob(ctx, NodesKey(stackID, Digest(blob)), blob)
}

func (db DB) nodes(ctx context.Context, stackID, sha string) (map[string]json.RawMessage, error) {
	if sha == "" {
		return nil, nil
	}
	text, err := db.Text(ctx, NodesKey(stackID, sha), sha)
	if err != nil {
		return nil, err
	}
	nodes, err := protocol.SplitNodes(text)
	if found, ok := errors.AsType[protocol.NewerFormat](err); ok {
		err = ports.NewerFormat("the blob "+NodesKey(stackID, sha), int(found), protocol.Format)
	}
	return nodes, err
}

// sharedNode fails only if the blobs do. A host that saved nonsense must not stop its stack.
func (db DB) sharedNode(ctx context.Context, instanceID, sha string) (protocol.SharedNode, error) {
	node := protocol.SharedNode{SHA256: sha}
	data, err := db.readBlob(ctx, NodeKey(instanceID, sha))
	if err != nil && !errors.Is(err, ports.ErrNotFound) {
		return node, err
	}
	saved, err := ordered.Parse(data)
	switch normal := saved.At("normal"); {
	case Digest(data) != sha || err != nil:
		node.Withheld = unreadable
	case ordered.Depth(normal) > maxNodeDepth || ordered.Depth(saved.At("levels")) > maxNodeDepth+1:
		node.Withheld = fmt.Sprintf("they are nested over %d deep", maxNodeDepth)
	default:
		node.Normal, _ = json.Marshal(ordered.Map(normal, dropSecrets)) // it came from JSON
		if levels := saved.At("levels"); levels != nil {
			node.Facts, _ = json.Marshal(levels.At("automatic"))
			levels.DeleteFunc(func(level string, _ any) bool { return level != "default" && level != "override" })
			node.Levels, _ = json.Marshal(ordered.Map(levels, dropSecrets))
		}
	}
	return node, nil
}

const unreadable = "they cannot be read"

// SharingRules changes with what ShareNodes lets peers see, so that what was shared before is made anew.
const SharingRules = "4:"

const maxNodeDepth = 32

var (
	// wordStart finds where camelCase begins a word, as in masterPass and DBPass.
	wordStart = pattern.New(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})`)
	// harmlessWords only look like a secret's name: public keys, nginx's directives, and English.
	harmlessWords = pattern.New(`\b((ssh ?)?pub(lic)? ?((ssh|ssl|host|rsa|gpg) ?)?keys?|keys? pub(lic)?|server tokens|(proxy|fastcgi|uwsgi|scgi|grpc) pass|` +
		`(by|com|encom|over|under|sur|tres)pass|pass (through|thru)|(mon|don|tur|hoc|joc|whis|hot)key)\b`)
	// secretWords may end a longer word, as in rootpw. A plain "key" counts only where it is not the key's name, size or the like.
	secretWords = pattern.New(`passw|pass ?phrase|secret|token|credential|(pass|pwd?)\b|\Bkey\b|key( pem| data| content|$)|` +
		`(priv|private|ssh|ssl|tls|api|access|license|certificate|encryption|signing|master) ?key`)
)

// isSecretName recognises the keys under which cookbooks keep the secrets that they make up themselves.
func isSecretName(name string) bool {
	words := strings.FieldsFunc(wordStart.ReplaceAllString(name, "$1$3 $2$4"), func(c rune) bool { return !unicode.IsLetter(c) })
	return secretWords.MatchString(harmlessWords.ReplaceAllString(strings.ToLower(strings.Join(words, " ")), "-"))
}

// secretNames remembers what isSecretName said, which is slow, while hosts' nodes have nearly the same keys.
var secretNames = verdicts{known: map[string]bool{}}

type verdicts struct {
	mu    sync.Mutex
	known map[string]bool
}

func (v *verdicts) has(name string) bool {
	const mostNames, longestName = 20_000, 100
	v.mu.Lock()
	secret, known := v.known[name]
	if v.mu.Unlock(); known {
		return secret
	}
	if secret = isSecretName(name); len(name) <= longestName {
		v.mu.Lock()
		defer v.mu.Unlock()
		if len(v.known) >= mostNames {
			clear(v.known)
		}
		v.known[strings.Clone(name)] = secret
	}
	return secret
}

// dropSecrets is a step of ordered.Map.
func dropSecrets(value any) (any, bool) {
	if object, ok := value.(*ordered.Object); ok {
		object.DeleteFunc(func(key string, _ any) bool { return secretNames.has(key) })
	}
	return nil, false
}
