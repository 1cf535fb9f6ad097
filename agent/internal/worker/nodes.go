package worker

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"

	"muster/shared/protocol"
)

// maxUnzippedBytes bounds a roster, in which an instance takes about 400 bytes, and the peers' nodes.
const maxUnzippedBytes = 64 << 20

// unzipJSON reads a blob into a value that has a field for its format.
func unzipJSON(blob []byte, into any, format *int) error {
	plain, err := gzip.NewReader(bytes.NewReader(blob))
	if err != nil {
		return err
	}
	err = json.NewDecoder(io.LimitReader(plain, maxUnzippedBytes)).Decode(into)
	if *format > protocol.Format {
		return fmt.Errorf("it has format %d, and this agent reads up to format %d; upgrade the agent", *format, protocol.Format)
	}
	return err
}

// peerNodes returns the online instances' saved attributes by hostname. blob may be nil.
func peerNodes(blob []byte, peers []protocol.Peer, log io.Writer) (map[string]protocol.SharedNode, error) {
	var shared protocol.Nodes
	if blob != nil {
		if err := unzipJSON(blob, &shared, &shared.Format); err != nil {
			return nil, fmt.Errorf("reading the peers' saved nodes: %w", err)
		}
	}
	nodes := map[string]protocol.SharedNode{}
	for _, peer := range peers {
		if node := shared.Nodes[peer.ID]; peer.Status == "online" {
			if nodes[peer.Hostname] = node; node.Withheld != "" {
				fmt.Fprintf(log, "WARN: search does not see the saved attributes of %s: %s\n", peer.Hostname, node.Withheld)
			}
		}
	}
	return nodes, nil
}
