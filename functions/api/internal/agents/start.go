package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"muster/functions/api/internal/definition"
	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
)

// ownCommand reads a command, which must be the visiting instance's.
func (v visit) ownCommand(ctx context.Context, id string) (lifecycle.Command, error) {
	c, err := lifecycle.Command{}, ports.ErrNotFound
	if lifecycle.InstanceOf(id) == v.instance.ID {
		c, err = v.DB.Command(ctx, id)
	}
	if errors.Is(err, ports.ErrNotFound) {
		return c, deny(protocol.CodeCommandGone, "this instance has no command %.80q", id)
	}
	return c, err
}

func (v visit) start(ctx context.Context, r protocol.StartRequest) (protocol.Run, error) {
	i := v.instance
	queue, err := v.DB.Queue(ctx, i)
	if err != nil {
		return protocol.Run{}, err
	}
	c, ok := i.Next(queue)
	if !ok || c.ID != r.CommandID {
		return protocol.Run{}, deny(protocol.CodeCommandGone, "the command %.80q has ended, or is not the next to run", r.CommandID)
	}
	s, err := v.DB.Stack(ctx, i.StackID)
	if err != nil {
		return protocol.Run{}, err
	}
	watch, err := v.DB.Watch(ctx, i.StackID)
	if err != nil {
		return protocol.Run{}, err
	}
	config, err := v.DB.NumberedConfiguration(ctx, s, cmp.Or(c.Configuration, s.ConfigurationNumber))
	if err != nil {
		return protocol.Run{}, err
	}
	var tx records.Tx
	if !c.Started() {
		acknowledged, event := lifecycle.Acknowledge(i, c, s, config, watch, v.Now())
		c = acknowledged
		tx.PutCommand(c)
		tx.TouchInstance(i)
		tx.Announce(event)
	}
	run := v.describeRun(s, config, c)
	if err := v.addUsers(ctx, &run, s); err != nil {
		return run, err
	}
	if err := v.addPeers(ctx, &run, c, watch); err != nil {
		return run, err
	}
	if err := v.addApps(ctx, &run, s, c); err != nil {
		return run, err
	}
	if err := v.addRecipeInputs(ctx, &run, s, config, c, watch); err != nil {
		return run, err
	}
	return run, v.DB.Commit(ctx, &tx)
}

func (v visit) describeRun(s lifecycle.Stack, config lifecycle.Configuration, c lifecycle.Command) protocol.Run {
	run := protocol.Run{
		CommandID: c.ID, Type: c.Type, Cause: c.Cause, SentAt: c.CreatedAt, DeploymentID: c.DeploymentID, By: c.By,
		TimeoutSeconds: c.TimeoutSeconds, TimeoutSetting: c.TimeoutSetting,
		Stack: protocol.Stack{ID: s.ID, Name: s.Name, ARN: definition.StackARN(v.Account, s), Region: s.Region, Chef: config.Chef},
		Self:  v.instance.Row().Peer, Core: coreSteps(s.Settings), Recipes: c.Recipes, WhyRun: c.WhyRun,
	}
	if c.Type == protocol.Setup {
		run.Self.Status = string(lifecycle.RunningSetup) // as the acknowledgement is about to make it
	}
	for _, l := range s.Layers {
		content := config.Layers[l.ID]
		run.Layers = append(run.Layers, protocol.Layer{
			ID: l.ID, Name: l.Name, Shortname: l.Shortname, Packages: content.Packages, Type: content.Type, BuiltIn: len(content.BuiltIn.Setup) > 0,
		})
	}
	return run
}

func (v visit) download(ctx context.Context, key, sha string) (*protocol.Download, error) {
	if sha == "" {
		return nil, nil
	}
	url, err := v.DB.Blobs.DownloadURL(ctx, key)
	return &protocol.Download{URL: url, SHA256: sha}, err
}

// addPeers tells a run which instances the stack has. An automatic Configure gets the roster that it pinned. Any other
// run with recipes gets the newest list, because the next roster may be waiting for that very run to end.
func (v visit) addPeers(ctx context.Context, run *protocol.Run, c lifecycle.Command, watch lifecycle.Watch) (err error) {
	sha := c.RosterSHA256
	if configure := c.Type == protocol.Configure; configure && c.DeploymentID != "" || !configure && len(c.Recipes) > 0 {
		if watch.Size <= lifecycle.FreshPeersLimit {
			rows, _, err := v.DB.Rows(ctx, run.Stack.ID, records.Page{})
			run.Peers = lifecycle.Peers(rows)
			return err
		}
		sha = cmp.Or(watch.LatestSHA256, sha)
	}
	run.Roster, err = v.download(ctx, records.RosterKey(run.Stack.ID, sha), sha)
	return err
}

// addRecipeInputs adds what only recipes need. An instance without layers has no recipes, and so gets none of it.
func (v visit) addRecipeInputs(ctx context.Context, run *protocol.Run, s lifecycle.Stack, config lifecycle.Configuration, c lifecycle.Command, watch lifecycle.Watch) (err error) {
	i := v.instance
	if len(c.Recipes) == 0 {
		return nil
	}
	if run.Cookbooks, err = v.download(ctx, records.CookbooksKey(c.CookbooksSHA256), c.CookbooksSHA256); err != nil {
		return err
	}
	if run.Node, err = v.download(ctx, records.NodeKey(i.ID, i.NodeSHA256), i.NodeSHA256); err != nil {
		return err
	}
	if run.Nodes, err = v.download(ctx, records.NodesKey(s.ID, watch.NodesSHA256), watch.NodesSHA256); err != nil {
		return err
	}
	if err := v.addDatabases(ctx, run); err != nil {
		return err
	}
	stored, err := v.DB.CustomJSON(ctx, config.JSONSHA256)
	if err != nil {
		return err
	}
	ofLayers, err := v.layerAttributes(ctx, run, s, config)
	if err != nil {
		return err
	}
	texts := []string{ofLayers, stored[s.ID]}
	for _, id := range i.LayerIDs {
		texts = append(texts, stored[id])
	}
	if c.DeploymentID != "" {
		d, err := v.DB.Deployment(ctx, c.DeploymentID)
		if err != nil {
			return err
		}
		if stored, err = v.DB.CustomJSON(ctx, d.JSONSHA256); err != nil {
			return err
		}
		texts = append(texts, stored[d.ID])
	}
	run.CustomJSON, err = definition.MergeCustomJSON(texts)
	return err
}

// coreSteps lists the steps of core setup that a stack has switched on, in order.
func coreSteps(s lifecycle.Settings) []string {
	on, steps := s.Filled().Core, []string{}
	for _, step := range protocol.CoreSteps() {
		if on[step.Name] {
			steps = append(steps, step.Name)
		}
	}
	return steps
}

// addUsers gives a run the stack's SSH users. The profiles are read after the stack, so
// they are at least as new as the revision that the command was given.
func (v visit) addUsers(ctx context.Context, run *protocol.Run, s lifecycle.Stack) error {
	if s.Access.Revision == 0 {
		// The stack has never had users, so the step has nothing to do, and an agent that does not know it would refuse the run.
		run.Core = slices.DeleteFunc(run.Core, func(step string) bool { return step == protocol.UsersStep })
		return nil
	}
	profiles, _, err := v.DB.Profiles(ctx, records.Page{})
	for _, p := range profiles {
		if grant, _ := s.Access.Grant(p.ARN); grant.SSH {
			run.Users = append(run.Users, protocol.User{ARN: p.ARN, Name: p.SSHName, UID: p.UID, PublicKey: p.KeysForHosts(), Sudo: grant.Sudo})
		}
	}
	return err
}

// addDatabases gives recipes the stack's databases, with their passwords.
func (v visit) addDatabases(ctx context.Context, run *protocol.Run) error {
	all, err := v.DB.Databases(ctx, run.Stack.ID)
	for _, d := range all {
		password, err := v.Secrets.Open(ctx, d.StackID, d.SealedPassword)
		if err != nil {
			return fmt.Errorf("opening the password of the database %s: %w", d.Identifier, err)
		}
		d.Password = string(password)
		run.Databases, run.Secrets = append(run.Databases, d.Database), append(run.Secrets, d.Password)
	}
	return err
}
