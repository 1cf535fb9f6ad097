package api

import (
	"context"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/protocol"
	"muster/shared/records"
)

// pinAgent gives a draft an agent version, which is a release's version or ID, LATEST, or "" for none.
// A stack keeps its release until its version changes, and a new one starts with the current release.
func (c call) pinAgent(ctx context.Context, d *draft, before lifecycle.AgentPin, version string) (err error) {
	d.Agent = lifecycle.AgentPin{Version: version, ReleaseID: before.ReleaseID}
	switch {
	case version == lifecycle.LatestAgent:
		d.Agent.ReleaseID = ""
	case version == "" && before.ReleaseID == "":
		d.Agent.ReleaseID, err = c.DB.CurrentReleaseID(ctx)
	case version != "" && version != before.Version:
		d.Agent.ReleaseID, err = c.releaseNamed(ctx, version)
	}
	return err
}

// releaseNamed takes the newest, if several builds have one version.
func (c call) releaseNamed(ctx context.Context, name string) (id string, err error) {
	releases, _, err := c.DB.Releases(ctx, records.Page{})
	if err != nil {
		return "", err
	}
	var found *records.Release
	choices := []string{lifecycle.LatestAgent}
	for _, r := range releases {
		if r.ID() == name || r.Version == name && (found == nil || r.PublishedAt.After(found.PublishedAt)) {
			found = &r
		}
		if choices[len(choices)-1] != r.Version {
			choices = append(choices, r.Version)
		}
	}
	if found == nil {
		return "", invalid("this installation has no agent version %.80q; use one of %.1000s", name, strings.Join(choices, ", "))
	}
	return found.ID(), nil
}

// pinnedAgent is nil unless the stack's running agents are to follow a release.
func (h Handler) pinnedAgent(ctx context.Context, s lifecycle.Stack) (*protocol.AgentRelease, error) {
	if s.Agent.Version == "" {
		return nil, nil
	}
	release, err := h.DB.ReleaseOf(ctx, s)
	if err != nil || release.Version == "" {
		return nil, err
	}
	return &protocol.AgentRelease{Version: release.Version, SHA256: release.SHA256, TrialSeconds: s.Settings.AgentTrialSeconds()}, nil
}
