package agents

import (
	"context"

	"muster/shared/installation"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// AgentURL takes a binary's digest, or the name of a file of the current release.
func (h Service) AgentURL(ctx context.Context, file string) (url string, err error) {
	digest := file
	for _, architecture := range installation.Architectures() {
		if file == installation.AgentFile(architecture) {
			if digest, err = h.DB.CurrentAgent(ctx, architecture); err != nil {
				return "", err
			}
		}
	}
	if !protocol.IsSHA256(digest) {
		return "", ports.ErrNotFound
	}
	if has, err := h.DB.HasBlob(ctx, records.AgentKey(digest)); err != nil {
		return "", err
	} else if !has {
		return "", ports.ErrNotFound
	}
	return h.DB.Blobs.DownloadURL(ctx, records.AgentKey(digest))
}
