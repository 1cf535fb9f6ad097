package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"muster/shared/installation"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// serveAgentFile redirects anyone to an agent's binary, which is too large for a Lambda's reply and holds no secret.
func (h Handler) serveAgentFile(ctx context.Context, file string) Response {
	url, err := h.agentURL(ctx, file)
	switch {
	case errors.Is(err, ports.ErrNotFound):
		return reply(http.StatusNotFound, protocol.Error{Code: protocol.CodeInvalid, Message: "this installation has no such agent; get a new line from `muster token install`"})
	case err != nil:
		slog.ErrorContext(ctx, "finding an agent's binary failed", "error", err)
		return reply(http.StatusInternalServerError, protocol.Error{Code: protocol.CodeUnavailable, Message: faultMessage})
	}
	return Response{Status: http.StatusFound, Headers: map[string]string{"Location": url, "Cache-Control": "no-store"}}
}

// agentURL takes a binary's digest, or the name of a file of the current release.
func (h Handler) agentURL(ctx context.Context, file string) (url string, err error) {
	digest := file
	for _, architecture := range installation.Architectures() {
		if file == installation.AgentFile(architecture) {
			if digest, err = h.currentAgent(ctx, architecture); err != nil {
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

func (h Handler) currentAgent(ctx context.Context, architecture string) (digest string, err error) {
	id, err := h.DB.CurrentReleaseID(ctx)
	if err != nil {
		return "", err
	}
	release, err := h.DB.Release(ctx, id)
	return release.SHA256[architecture], err
}

func (c call) describeAgentVersions(ctx context.Context, r operator.DescribeAgentVersionsRequest) (result operator.DescribeAgentVersionsResult, err error) {
	page, err := pageOf(r.Page, 1000)
	if err != nil {
		return result, err
	}
	current, err := c.DB.CurrentReleaseID(ctx)
	if err != nil {
		return result, err
	}
	manager, err := c.managerOf(ctx, r)
	if err != nil {
		return result, err
	}
	releases, next, err := c.DB.Releases(ctx, page)
	result = operator.DescribeAgentVersionsResult{AgentVersions: make([]operator.AgentVersion, len(releases)), NextToken: next}
	for n, release := range releases {
		result.AgentVersions[n] = operator.AgentVersion{
			Version: release.Version, ReleaseId: release.ID(), Sha256: release.SHA256,
			PublishedAt: operator.Time{Time: release.PublishedAt}, Current: release.ID() == current, ConfigurationManager: manager,
		}
	}
	return result, err
}
