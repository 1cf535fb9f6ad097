package worker

import (
	"context"
	"fmt"
	"io"
	"os"

	"muster/agent/internal/client"
	"muster/agent/internal/mirror"
	"muster/shared/protocol"
)

// inputs are a run's blobs.
type inputs struct {
	peers     []protocol.Peer
	cookbooks string
	node      []byte
	repo      protocol.ChefRepo
	// nodes stays text until a recipe searches it.
	nodes []byte
}

func (o order) download(ctx context.Context, log io.Writer) (inputs, error) {
	link, err := client.NewLink(o.Address)
	if err != nil {
		return inputs{}, err
	}
	read := func(from protocol.Download, limit int64) ([]byte, error) {
		file, err := os.CreateTemp(o.runDir(o.Run.CommandID), "download")
		if err != nil {
			return nil, err
		}
		defer os.Remove(file.Name())
		defer file.Close()
		if err := link.Fetch(ctx, from, limit, file, log); err != nil {
			return nil, err
		}
		return io.ReadAll(file)
	}

	current := func(held mirror.Copy, want protocol.Download) ([]byte, error) {
		return held.Get(want, !o.isPreview(), func() ([]byte, error) { return read(want, protocol.MaxTextBytes) })
	}

	in := inputs{peers: o.Run.Peers}
	if o.Run.Roster != nil {
		text, err := current(rosterCopy(o.Root), *o.Run.Roster)
		if err == nil {
			var roster protocol.Roster
			err = decodeBlob(text, &roster, &roster.Format)
			in.peers = roster.Peers
		}
		if err != nil {
			return in, fmt.Errorf("fetching the stack's roster: %w", err)
		}
	}
	if len(o.Run.Recipes) == 0 || o.Run.Cookbooks == nil {
		return in, nil
	}
	if o.Run.Node != nil {
		in.node = o.nodeCopy()
	}
	if o.Run.Node != nil && in.node == nil {
		if in.node, err = read(*o.Run.Node, protocol.MaxNodeBytes); err != nil {
			return in, fmt.Errorf("fetching the saved node, of which this host has no good copy: %w; if `muster doctor` finds the server's lost too, %s",
				err, protocol.WithoutSavedNode(o.Run.Self))
		}
	}
	if o.Run.Nodes != nil {
		if in.nodes, err = current(nodesCopy(o.Root), *o.Run.Nodes); err != nil {
			return in, fmt.Errorf("fetching the peers' saved nodes: %w", err)
		}
	}
	if in.repo, err = o.chefRepo(func() ([]byte, error) { return read(*o.Run.ChefRepo, protocol.MaxTextBytes) }); err != nil {
		return in, err
	}
	in.cookbooks, err = o.syncCookbooks(ctx, link, log)
	return in, err
}
