package operators

import (
	"context"
	"maps"
	"slices"

	"muster/functions/api/internal/definition"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// nodesPerCheck keeps a page of the largest saved nodes well within the gateway's time.
const nodesPerCheck = 100

// probe reads one thing that a stack needs.
type probe struct {
	damage operator.Damage
	read   func(context.Context) error
}

func (c call) blobProbe(what, fix, key string) probe {
	return probe{operator.Damage{What: what, Fix: fix}, func(ctx context.Context) error {
		if intact, err := c.DB.Intact(ctx, key); intact || err != nil {
			return err
		}
		return ports.ErrDamaged
	}}
}

func (c call) describeDamage(ctx context.Context, r operator.DescribeDamageRequest) (result operator.DescribeDamageResult, err error) {
	page, err := pageOf(r.Page, nodesPerCheck)
	if err != nil {
		return result, err
	}
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return result, err
	}
	var probes []probe
	if r.NextToken == "" {
		if probes, err = c.stackProbes(ctx, s); err != nil {
			return result, err
		}
	}
	rows, next, err := c.DB.Rows(ctx, s.ID, page)
	if err != nil {
		return result, err
	}
	for _, row := range rows {
		if row.NodeSHA256 != "" {
			probes = append(probes, c.blobProbe("the saved node of "+row.Peer.Hostname,
				"run any recipe there, such as with `muster setup "+row.Peer.Hostname+"`, and the host sends its own copy; if it has none, "+protocol.WithoutSavedNode(row.Peer), records.NodeKey(row.Peer.ID, row.NodeSHA256)))
		}
	}
	found, err := records.Each(probes, func(p probe) ([]operator.Damage, error) {
		if err := p.read(ctx); !ports.IsLost(err) {
			return nil, err
		}
		return []operator.Damage{p.damage}, nil
	})
	return operator.DescribeDamageResult{Damage: append([]operator.Damage{}, slices.Concat(found...)...), NextToken: next}, err
}

func (c call) stackProbes(ctx context.Context, s lifecycle.Stack) (probes []probe, err error) {
	const apply, sweep = "run `muster apply`, which stores it again", "the next sweep makes it anew; if this lasts, check the sweep"
	watch, err := c.DB.Watch(ctx, s.ID)
	if err != nil {
		return nil, err
	}
	release, err := c.DB.ReleaseOf(ctx, s)
	if err != nil {
		return nil, err
	}
	config, err := c.DB.Configuration(ctx, s)
	if err != nil {
		return nil, err
	}
	blob := func(what, fix, sha, key string) {
		if sha != "" {
			probes = append(probes, c.blobProbe(what, fix, key))
		}
	}
	blob("the cookbook archive", apply+", or else update_custom_cookbooks", config.CookbooksSHA256, records.CookbooksKey(config.CookbooksSHA256))
	blob("the chef-repo", apply, config.ChefRepoSHA256, records.ChefRepoKey(config.ChefRepoSHA256))
	blob("the roster", sweep, watch.RosterSHA256, records.RosterKey(s.ID, watch.RosterSHA256))
	blob("the peers' copy of the saved nodes", sweep, watch.NodesSHA256, records.NodesKey(s.ID, watch.NodesSHA256))
	for _, architecture := range slices.Sorted(maps.Keys(release.SHA256)) {
		sha := release.SHA256[architecture]
		blob("the agent "+release.Version+" for "+architecture, "restart the control plane if that is its own agent, or else pin another", sha, records.AgentKey(sha))
	}
	read := func(what string, read func(context.Context) error) {
		probes = append(probes, probe{operator.Damage{What: what, Fix: apply}, read})
	}
	read("the custom JSON", func(ctx context.Context) error { _, err := c.DB.CustomJSON(ctx, config.JSONSHA256); return err })
	read("the stack's secrets", func(ctx context.Context) error { _, err := records.OpenSecrets(ctx, config, c.Secrets); return err })
	for _, app := range s.Apps {
		read("the app "+app.Shortname, func(ctx context.Context) error { _, err := c.DB.OpenApp(ctx, app.SHA256, c.Secrets); return err })
		probes = append(probes, c.releaseProbe(app))
	}
	for _, hook := range s.Notify {
		read("the URL of the webhook at "+hook.Host, func(ctx context.Context) error { _, err := c.webhookSecrets(ctx, s.ID, hook); return err })
	}
	for _, l := range s.Layers {
		read("a password of the layer "+l.Shortname, func(ctx context.Context) error {
			_, err := records.OpenAttributes(ctx, config, l, c.Secrets)
			return err
		})
	}
	return probes, nil
}

// releaseProbe reads the definition that an app's pinned release came from, which is needed once the app has another URL.
func (c call) releaseProbe(entry lifecycle.App) probe {
	damage := operator.Damage{
		What: "the pinned release of the app " + entry.Shortname,
		Fix:  "run `muster deploy " + entry.Shortname + "`, which pins a new one; if no host is online, first apply the app with the release's URL",
	}
	return probe{damage, func(ctx context.Context) error {
		pins, err := c.DB.Pins(ctx, entry.ID)
		pinned, _ := pins.Pinned()
		if err != nil || pinned.Name() == "" || pinned.AppSHA256 == entry.SHA256 {
			return err
		}
		if app, err := c.DB.OpenApp(ctx, entry.SHA256, c.Secrets); err == nil && app.AppSource.Url == pinned.URL {
			return nil
		}
		_, err = c.DB.OpenApp(ctx, pinned.AppSHA256, c.Secrets)
		return err
	}}
}

// mended is the line of a plan for something that the server has lost, and that applying stores again.
var mended = operator.FieldChange{Field: "the server's copy", From: "missing or damaged", To: "stored again"}

// salvageDraft is loadDraft for ApplyStack. That request brings all the content again, so a lost blob is no error here.
// It is returned as a line for the plan instead.
func (c call) salvageDraft(ctx context.Context, s lifecycle.Stack, cookbooksSHA256 string) (d definition.Draft, mends []operator.Change, err error) {
	mend := func(kind, name string, err error) error {
		if !ports.IsLost(err) {
			return err
		}
		mends = append(mends, operator.Change{Action: operator.Update, Kind: kind, Name: name, Fields: []operator.FieldChange{mended}})
		return nil
	}
	if d, err = c.openDraft(ctx, s, s.ConfigurationNumber, mend); err != nil {
		return d, nil, err
	}
	d.Damaged = len(mends) > 0
	if d.CookbooksSHA256 == "" || d.CookbooksSHA256 != cookbooksSHA256 {
		return d, mends, nil
	}
	intact, err := c.DB.Intact(ctx, records.CookbooksKey(d.CookbooksSHA256))
	if err == nil && !intact {
		err = mend("cookbooks", s.Name, ports.ErrDamaged)
	}
	return d, mends, err
}
