package operators

import (
	"context"
	"strings"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/records"
)

// pinAgent gives a draft an agent version, which is a release's version or ID, LATEST, or "" for none.
// A stack keeps its release until its version changes, and a new one starts with the current release.
func (c call) pinAgent(ctx context.Context, d *definition.Draft, before lifecycle.AgentPin, version string) (err error) {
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
		return "", refuse.Invalid("this installation has no agent version %.80q; use one of %.1000s", name, strings.Join(choices, ", "))
	}
	return found.ID(), nil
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
