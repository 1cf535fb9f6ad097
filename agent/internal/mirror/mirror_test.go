package mirror

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"muster/agent/internal/search"
	"muster/agent/internal/stackdata"
	"muster/shared/local"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/memory"
)

// fleet is a stack's hosts and what they have saved, with the blobs that the control plane makes of them.
type fleet struct {
	*testing.T
	random  *rand.Rand
	db      records.DB
	peers   []protocol.Peer
	digests map[string]string
	nodes   string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// change has a few hosts join, leave, move or save, and publishes the result.
func (f *fleet) change() (roster, nodes string) {
	for range 1 + f.random.IntN(4) {
		id := fmt.Sprint("h", f.random.IntN(30))
		f.peers = slices.DeleteFunc(f.peers, func(p protocol.Peer) bool { return p.ID == id })
		if delete(f.digests, id); f.random.IntN(4) == 0 {
			continue
		}
		status := []string{"online", "online", "stopped"}[f.random.IntN(3)]
		f.peers = append(f.peers, protocol.Peer{ID: id, Hostname: id, Status: status, LayerIDs: []string{fmt.Sprint(f.random.IntN(2))}})
		node := fmt.Appendf(nil, `{"normal":{"app":{"port":%d,"note":"a\n\"}b"}}}`, f.random.IntN(3))
		f.digests[id] = records.Digest(node)
		must(0, f.db.Blobs.Put(f.Context(), records.NodeKey(id, f.digests[id]), node))
	}
	slices.SortFunc(f.peers, func(a, b protocol.Peer) int { return strings.Compare(a.Hostname, b.Hostname) })
	blob := records.EncodeRoster(f.peers)
	roster = records.Digest(blob)
	must(0, f.db.Blobs.Put(f.Context(), records.RosterKey("s", roster), blob))
	nodes, _, err := f.db.ShareNodes(f.Context(), "s", f.nodes, f.digests)
	f.nodes = must(nodes, err)
	return roster, nodes
}

// get also counts the fetches of the whole.
func (f *fleet) get(c Copy, key func(stackID, sha string) string, sha string, fetches *int) []byte {
	want := protocol.Download{SHA256: sha}
	if earlier, err := f.db.Text(f.Context(), key("s", c.Held()), c.Held()); err == nil {
		want.Changes = protocol.ChangesBetween(c.Held(), earlier, must(f.db.Text(f.Context(), key("s", sha), sha)), protocol.MaxTextBytes)
	}
	return must(c.Get(want, true, func() ([]byte, error) {
		*fetches++
		blob := must(f.db.Blobs.Open(f.Context(), key("s", sha)))
		defer blob.Close()
		return io.ReadAll(blob)
	}))
}

// found names the hosts that a search finds.
func found(peers []protocol.Peer, saved map[string]json.RawMessage, query string) (names []string) {
	run := protocol.Run{Peers: peers, Layers: []protocol.Layer{{ID: "0", Shortname: "web"}, {ID: "1", Shortname: "db"}}}
	documents := must(stackdata.BuildLazily(run, "", false)).Nodes(protocol.ChefRepo{}, saved, io.Discard)
	for _, place := range search.NewIndex(documents).Find(must(search.Parse(query))) {
		names = append(names, fmt.Sprint(documents[place].Head.(map[string]any)["name"]))
	}
	return names
}

func TestAnyChainOfChangesGivesTheSameRosterAndSearchesAsTheWhole(t *testing.T) {
	for seed := range uint64(8) {
		f := &fleet{T: t, random: rand.New(rand.NewPCG(seed, 0)), digests: map[string]string{}}
		f.db = records.DB{Store: memory.NewStore(nil), Blobs: must(local.OpenBlobs(t.TempDir(), []byte("key"), time.Now))}
		roster, nodes := Copy(filepath.Join(t.TempDir(), "roster")), Copy(filepath.Join(t.TempDir(), "nodes"))
		fetches, mayFetch := 0, 2
		for step := range 40 {
			rosterSHA, nodesSHA := f.change()
			if nodesSHA == "" || f.random.IntN(3) == 0 { // the host is away
				continue
			}
			damaged := []Copy{roster, nodes}[f.random.IntN(2)]
			if data, err := os.ReadFile(string(damaged)); err == nil && f.random.IntN(5) == 0 {
				at := f.random.IntN(len(data))
				data[at] ^= 1
				must(0, os.WriteFile(string(damaged), data[:[]int{at, len(data)}[f.random.IntN(2)]], 0o600))
				mayFetch++
			}
			var held protocol.Roster
			must(0, json.Unmarshal(f.get(roster, records.RosterKey, rosterSHA, &fetches), &held))
			text := f.get(nodes, records.NodesKey, nodesSHA, &fetches)
			fresh, _, err := f.db.ShareNodes(t.Context(), "s", "", f.digests)
			if !reflect.DeepEqual(held.Peers, f.peers) || !bytes.Equal(text, must(f.db.Text(t.Context(), records.NodesKey("s", must(fresh, err)), fresh))) {
				t.Fatalf("seed %d, step %d: the host's copies differ from the whole", seed, step)
			}
			var whole protocol.Nodes // as a released agent reads it
			must(0, json.Unmarshal(text, &whole))
			var want []string
			for _, p := range f.peers {
				if p.Status == "online" && p.LayerIDs[0] == "0" && !strings.Contains(string(whole.Nodes[p.ID].Normal), `"port":1`) {
					want = append(want, p.Hostname)
				}
			}
			if got := found(held.Peers, must(protocol.SplitNodes(text)), "role:web NOT app_port:1"); !slices.Equal(got, want) {
				t.Fatalf("seed %d, step %d: a search finds %v, want %v", seed, step, got, want)
			}
		}
		if fetches > mayFetch {
			t.Errorf("seed %d: the host fetched the whole %d times, want at most %d", seed, fetches, mayFetch)
		}
	}
}
