package lifecycle

import (
	"cmp"
	"slices"
)

// keptReleases is how many good releases an app remembers, the pinned one included.
const keptReleases = 5

// App is an app's entry in its stack.
type App struct {
	ID        string `json:"id"`
	Shortname string `json:"shortname"`
	// SHA256 names the blob that has its definition.
	SHA256 string `json:"sha256"`
}

// App finds an app by its ID.
func (s Stack) App(id string) (App, bool) {
	n := slices.IndexFunc(s.Apps, func(a App) bool { return a.ID == id })
	if n < 0 {
		return App{}, false
	}
	return s.Apps[n], true
}

// Release is one version of an app's code.
type Release struct {
	URL      string `json:"url,omitempty"`
	Revision string `json:"revision,omitempty"`
	// AppSHA256 names the definition that it came from, which has the credentials for its URL.
	AppSHA256 string `json:"app_sha256"`
	// Rolling is how it was deployed, and so how a rollback to it goes.
	Rolling Rolling `json:"rolling,omitzero"`
}

// Name is the release as people know it.
func (r Release) Name() string { return cmp.Or(r.Revision, r.URL) }

func (r Release) same(other Release) bool { return r.URL == other.URL && r.Revision == other.Revision }

// Ledger is what has been deployed of an app, and what waits to be. It is apart from the Stack,
// so that deployments and edits never conflict, and it outlives the app for the last Undeploy.
type Ledger struct {
	Stored
	StackID string `json:"stack_id"`
	// Queue has the deployments that have not ended. Only the first one runs.
	Queue []string `json:"queue,omitempty"`
	// Releases are the good ones, oldest first. The last is pinned.
	Releases []Release `json:"releases,omitempty"`
	// Strayed has the instances that failed deploys have taken off the pinned release.
	Strayed []string `json:"strayed,omitempty"`
}

// Pinned returns the release that Setup gets.
func (l Ledger) Pinned() (Release, bool) {
	if len(l.Releases) == 0 {
		return Release{}, false
	}
	return l.Releases[len(l.Releases)-1], true
}

// Enqueue puts a deployment behind the app's others.
func (l Ledger) Enqueue(d Deployment) Ledger {
	l.Queue = append(slices.Clone(l.Queue), d.ID)
	return l
}

// Room refuses one more deployment if too many wait.
func (l Ledger) Room(app string) error {
	if len(l.Queue) >= maxQueue {
		return refuse("%s already has %d deployments waiting; try again when some have run, or `muster cancel` them", app, maxQueue)
	}
	return nil
}

// LastGood returns the release that a rollback restores: the pinned one after a failed deploy, and else the one before it.
func (l Ledger) LastGood(app string) (Release, error) {
	back := 2
	if len(l.Strayed) > 0 {
		back = 1
	}
	switch {
	case len(l.Queue) > 0:
		return Release{}, refuse("cannot roll back %s while its deployment %s runs; wait for that, or end it with `muster cancel %s --wait`", app, l.Queue[0], app)
	case len(l.Releases) < back:
		return Release{}, refuse("cannot roll back %s: it has no earlier good revision (%d are kept); deploy one with --revision", app, keptReleases)
	}
	return l.Releases[len(l.Releases)-back], nil
}

// close takes in a deployment that has ended.
func (l Ledger) close(d Deployment, targets []Target) Ledger {
	l.Queue = slices.DeleteFunc(slices.Clone(l.Queue), func(id string) bool { return id == d.ID })
	ran := slices.ContainsFunc(targets, func(t Target) bool { return t.Status != Skipped })
	if !d.Deploys() || !ran {
		return l
	}
	pinned, ok := l.Pinned()
	if d.Rollback && !pinned.same(d.Release) {
		// However far it came, the release that it leaves is good no longer.
		l.Releases = l.Releases[:len(l.Releases)-1]
		pinned, ok = l.Pinned()
	}
	again := ok && pinned.same(d.Release)
	if d.Status == DeploymentSuccessful {
		kept, missed := l.Releases, []string(nil)
		if again {
			kept = kept[:len(kept)-1]
			missed = slices.DeleteFunc(slices.Clone(l.Strayed), func(id string) bool {
				return slices.ContainsFunc(targets, func(t Target) bool { return t.InstanceID == id && t.Status == Successful })
			})
		}
		l.Releases, l.Strayed = append(slices.Clone(kept[max(0, len(kept)+1-keptReleases):]), d.Release), missed
		return l
	}
	strayed := slices.Clone(l.Strayed)
	for _, t := range targets {
		if t.Status == Failed || t.Status == Successful && !again || t.Status == Skipped && d.Rollback {
			strayed = append(strayed, t.InstanceID)
		}
	}
	slices.Sort(strayed)
	l.Strayed = slices.Compact(strayed)
	return l
}
