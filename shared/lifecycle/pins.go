package lifecycle

import (
	"cmp"
	"slices"
)

// keptReleases is how many good releases an app remembers, the pinned one included.
const keptReleases = 5

// Release is one version of an app's code.
type Release struct {
	URL      string `json:"url,omitempty"`
	Revision string `json:"revision,omitempty"`
	// AppSHA256 names the definition that it came from, which has the credentials for its URL.
	AppSHA256 string `json:"app_sha256"`
}

// Name is the release as people know it.
func (r Release) Name() string { return cmp.Or(r.Revision, r.URL) }

func (r Release) same(other Release) bool { return r.URL == other.URL && r.Revision == other.Revision }

// Pin is a release that was deployed successfully.
type Pin struct {
	Release
	// Rolling is that of the deployment that pinned the release. A rollback to the release has it as its default.
	Rolling Rolling `json:"rolling,omitzero"`
}

// Pins is what has been deployed of an app. It is a record apart from the Stack, so that deployments
// and edits never conflict, and it outlives a deleted app for as long as one of its deployments does.
type Pins struct {
	Stored
	StackID string `json:"stack_id"`
	// Releases are the good ones, oldest first. The last is pinned.
	Releases []Pin `json:"releases,omitempty"`
	// Strayed lists, in order, the instances that failed deploys have taken off the pinned release.
	Strayed []string `json:"strayed,omitempty"`
}

// Pinned returns the release that Setup installs.
func (p Pins) Pinned() (Release, bool) {
	if len(p.Releases) == 0 {
		return Release{}, false
	}
	return p.Releases[len(p.Releases)-1].Release, true
}

// LastGood returns what a rollback restores: the pinned release after a failed deploy, and otherwise the one
// before it. It refuses while the app's queue has a deployment, since that may yet move the pin.
func (p Pins) LastGood(app string, queue DeploymentQueue) (Pin, error) {
	back := 2
	if len(p.Strayed) > 0 {
		back = 1
	}
	if running, ok := queue.First(); ok {
		return Pin{}, refuse("cannot roll back %s while its deployment %s runs; wait for that, or end it with `muster cancel %s --wait`", app, running, app)
	}
	if len(p.Releases) < back {
		return Pin{}, refuse("cannot roll back %s: it has no earlier good revision (%d are kept); deploy one with --revision", app, keptReleases)
	}
	return p.Releases[len(p.Releases)-back], nil
}

// After returns the pins as they are once a deployment of the app has ended. A successful
// deploy pins its release, and a failed one records the instances that it left off the pin.
func (p Pins) After(d Deployment, targets []Target) Pins {
	ran := slices.ContainsFunc(targets, func(t Target) bool { return t.Status != Skipped })
	if !d.Deploys() || !ran {
		return p
	}
	pinned, ok := p.Pinned()
	if d.Rollback && !pinned.same(d.Release) {
		// The release that was rolled back is no longer good, even if the rollback failed.
		p.Releases = p.Releases[:len(p.Releases)-1]
		pinned, ok = p.Pinned()
	}
	redeployed := ok && pinned.same(d.Release)
	if d.Status == DeploymentSuccessful {
		kept, missed := p.Releases, []string(nil)
		if redeployed {
			kept = kept[:len(kept)-1]
			missed = slices.DeleteFunc(slices.Clone(p.Strayed), func(id string) bool {
				return slices.ContainsFunc(targets, func(t Target) bool { return t.InstanceID == id && t.Status == Successful })
			})
		}
		p.Releases, p.Strayed = append(slices.Clone(kept[max(0, len(kept)+1-keptReleases):]), Pin{d.Release, d.Rolling}), missed
		return p
	}
	strayed := slices.Clone(p.Strayed)
	for _, t := range targets {
		if t.Status == Failed || t.Status == Successful && !redeployed || t.Status == Skipped && d.Rollback {
			strayed = append(strayed, t.InstanceID)
		}
	}
	slices.Sort(strayed)
	p.Strayed = slices.Compact(strayed)
	return p
}
