package worker

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/agent/internal/secret"
	"muster/agent/internal/stackdata"
	"muster/agent/internal/state"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

// ownNode is the host's saved node, on its way into a run and out of it.
type ownNode struct {
	order order
	log   *secret.Writer
	// levels are what the last Setup or converge shared with peers, or nil.
	levels *ordered.Object
	// forRun is what the engine starts from, or nil.
	forRun []byte
	// otherApps has what recipes saved under node[:deploy] for the apps that this run is not about. It is
	// kept from the run, as recipes act on every app that they find there.
	otherApps ordered.Object
	// replaces says that there is an earlier node, so that even an empty one is worth saving.
	replaces bool
}

func (o order) openNode(saved []byte, data stackdata.Data, log *secret.Writer) (*ownNode, error) {
	n := &ownNode{order: o, log: log, replaces: saved != nil}
	if saved == nil {
		return n, nil
	}
	node, err := ordered.Parse(saved)
	if err != nil {
		return nil, fmt.Errorf("reading the saved node: %w", err)
	}
	listed, _ := node.Get("apps")
	wereApps, _ := listed.([]any)
	keeper := n.keeper()
	if err := keeper.Open(node); err != nil {
		return nil, fmt.Errorf("the saved attributes that hold secrets cannot be opened, as %w; %s", err, protocol.WithoutSavedNode(o.Run.Self))
	}
	if log.Add(keeper.Secrets.Values()); o.Run.ChefRepo != nil {
		n.levels = node.At("levels")
	}
	node.At("normal", "deploy").DeleteFunc(func(name string, value any) bool {
		_, present := data.Attributes.At("deploy").Get(name)
		isApp := slices.ContainsFunc(o.Run.Apps, func(app protocol.App) bool { return app.Shortname == name })
		if !present && isApp {
			n.otherApps.Set(name, value)
		}
		return !present && (isApp || slices.Contains(wereApps, any(name))) // what was saved of a deleted app goes with it
	})
	n.forRun, err = json.Marshal(node)
	return n, err
}

func (n *ownNode) keeper() *secret.Keeper {
	return &secret.Keeper{Secrets: n.log.Secrets(), HostKey: n.order.NodeKey}
}

// save leaves the node for the agent to deliver, whatever becomes of the run.
func (n *ownNode) save(text []byte) error {
	node, err := ordered.Parse(text)
	if err != nil {
		return err
	}
	normal := node.At("normal")
	if n.otherApps.Len() > 0 {
		apps := &ordered.Object{}
		apps.Merge(&n.otherApps)
		apps.Merge(normal.At("deploy"))
		normal.Set("deploy", apps)
	}
	if normal.At("deploy").Len() > 0 {
		names := []string{}
		for _, app := range n.order.Run.Apps {
			names = append(names, app.Shortname)
		}
		node.Set("apps", names)
	}
	if node.At("levels") == nil && n.levels != nil {
		node.Set("levels", n.levels)
	}
	if n.order.byHand || normal.Len()+node.At("levels").Len() == 0 && !n.replaces {
		return nil
	}
	n.replaces = true
	if withheld := n.keeper().Seal(node); len(withheld) > 0 {
		fmt.Fprintf(n.log, "muster: this host keeps these saved attributes, but peers do not see their values, as they hold a secret: %.1000s\n", strings.Join(withheld, ", "))
	}
	if text, err = json.Marshal(node); err != nil {
		return err
	}
	if err := n.order.keep(protocol.UploadNode, text, protocol.MaxNodeBytes); err != nil {
		return fmt.Errorf("the node cannot be saved: %w; keep bulky data in files or `default` attributes, not in `normal` ones", err)
	}
	return n.order.keepNodeCopy(text)
}

// nodesDir has the host's own copies of its saved node, by digest: the one that the server names, and those saved since.
// So a run downloads none, and if the server's copy is damaged, the next save mends it.
const nodesDir = "nodes"

func (o order) keepNodeCopy(node []byte) error {
	if err := os.MkdirAll(o.Root.State(nodesDir), 0o700); err != nil {
		return err
	}
	return state.Write(o.Root.State(nodesDir, fmt.Sprintf("%x", sha256.Sum256(node))), node)
}

// nodeCopy returns the copy of the run's node, or nil if there is no good one. It drops the others, except in a preview.
func (o order) nodeCopy() (node []byte) {
	copies, _ := os.ReadDir(o.Root.State(nodesDir)) // without any, the node is downloaded
	for _, entry := range copies {
		path := o.Root.State(nodesDir, entry.Name())
		if data, _ := os.ReadFile(path); fmt.Sprintf("%x", sha256.Sum256(data)) == o.Run.Node.SHA256 {
			node = data
		} else if !o.isPreview() {
			_ = os.Remove(path) // the next run tries again
		}
	}
	return node
}
