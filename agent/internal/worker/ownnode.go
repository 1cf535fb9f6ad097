package worker

import (
	"encoding/json"
	"fmt"
	"slices"

	"muster/agent/internal/secret"
	"muster/agent/internal/stackdata"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

// ownNode is the host's saved node, on its way into a run and out of it.
type ownNode struct {
	order order
	// forRun is what the engine starts from, or nil.
	forRun []byte
	// otherApps has what recipes saved under node[:deploy] for the apps that this run is not about. It is
	// kept from the run, as recipes act on every app that they find there.
	otherApps ordered.Object
	// replaces says that there is an earlier node, so that even an empty one is worth saving.
	replaces bool
}

func (o order) openNode(saved []byte, data stackdata.Data) (*ownNode, error) {
	n := &ownNode{order: o, replaces: saved != nil}
	if saved == nil {
		return n, nil
	}
	node, err := ordered.Parse(saved)
	if err != nil {
		return nil, fmt.Errorf("reading the saved node: %w", err)
	}
	listed, _ := node.Get("apps")
	wereApps, _ := listed.([]any)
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
	if n.order.byHand || normal.Len() == 0 && !n.replaces {
		return nil
	}
	n.replaces = true
	if text, err = json.Marshal(node); err != nil {
		return err
	}
	if err := n.order.keep(protocol.UploadNode, secret.NewSet(n.order.Run.Secrets).HideJSON(text, true), protocol.MaxNodeBytes); err != nil {
		return fmt.Errorf("the node cannot be saved: %w; keep bulky data in files or `default` attributes, not in `normal` ones", err)
	}
	return nil
}
