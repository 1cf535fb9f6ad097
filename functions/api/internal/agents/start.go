package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"muster/functions/api/internal/definition"
	"muster/shared/lifecycle"
	"muster/shared/ordered"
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
	in, err := v.inputs(ctx, c)
	if err != nil {
		return protocol.Run{}, err
	}
	var custom, beyondStack *ordered.Object
	if len(in.Configuration.RunList(i.LayerIDs, c.Order)) > 0 {
		if custom, beyondStack, err = v.customJSON(ctx, in); err != nil {
			return protocol.Run{}, err
		}
	}
	var tx records.Tx
	if !c.Started() {
		if c.Type == protocol.Setup && custom != nil {
			if in.Releases, err = v.setupReleases(ctx, in.Stack, custom, beyondStack); err != nil {
				return protocol.Run{}, err
			}
		}
		step := lifecycle.Acknowledge(i, c, in, v.Now())
		tx.Step(i, step)
		i, c = step.Instance, step.Commands[0]
	}
	run := v.describeRun(in, c)
	run.Installs = i.Installs(c, in.Configuration)
	if err := v.addUsers(ctx, &run, in.Stack); err != nil {
		return run, err
	}
	if err := v.addPeers(ctx, &run, c, &in.Watch); err != nil {
		return run, err
	}
	switch {
	case len(c.Recipes) > 0:
		err = cmp.Or(v.addCookbooks(ctx, &run, c.CookbooksSHA256, r.Held.Cookbooks), v.addRecipeInputs(ctx, &run, in, c, custom))
	case len(i.LayerIDs) > 0 && (c.Type == protocol.Exec || c.Type == protocol.Patch || run.HealthCheck != nil):
		// The output of a program, a package's scripts or a health check may show any secret that recipes have put on the host.
		var recipes protocol.Run
		_, _, err = v.addSecretInputs(ctx, &recipes, in, c)
		run.Secrets = recipes.Secrets
	}
	if err != nil {
		return run, err
	}
	if run.ChefRepo != nil && !protocol.TakesChefRepo(i.Facts.Commands) {
		return protocol.Run{}, v.fail(ctx, run, "the stack has a chef-repo, and this host's agent is too old for one; upgrade it with `agent:` in the stack file")
	}
	roomy, err := v.failIfTooLarge(ctx, run)
	if err != nil {
		return protocol.Run{}, err
	}
	if err := v.DB.Commit(ctx, &tx); err != nil || !roomy {
		return run, err
	}
	// After the commit, which would more often lose a race if it waited for this.
	v.offerChanges(ctx, run.Roster, r.Held.Roster, records.RosterKey)
	v.offerChanges(ctx, run.Nodes, r.Held.Nodes, records.NodesKey)
	return run, nil
}

// failIfTooLarge ends a command whose run could not reach the agent, before it is acknowledged. roomy says that changes fit too.
func (v visit) failIfTooLarge(ctx context.Context, run protocol.Run) (roomy bool, err error) {
	if v.MaxRunBytes == 0 {
		return true, nil
	}
	body, err := json.Marshal(run)
	if err == nil {
		body, err = json.Marshal(string(body)) // as Lambda carries it
	}
	if err != nil || len(body) <= v.MaxRunBytes {
		return len(body)+3*maxEditsBytes <= v.MaxRunBytes, err
	}
	return false, v.fail(ctx, run, fmt.Sprintf("the run's apps, secrets, custom JSON and users' keys come to %d KiB, and Lambda can send at most %d KiB; move bulky data into a cookbook, or split the stack",
		len(body)>>10, v.MaxRunBytes>>10))
}

// fail ends a command that its agent cannot be given.
func (v visit) fail(ctx context.Context, run protocol.Run, message string) error {
	result := protocol.Result{Outcome: protocol.Failed, Failure: &protocol.Failure{Message: message}}
	if _, err := v.finish(ctx, protocol.FinishRequest{CommandID: run.CommandID, Result: result}); err != nil {
		return err
	}
	return deny(protocol.CodeCommandGone, "%s", message)
}

// inputs reads what a command pins, or has pinned, but for the releases.
func (v visit) inputs(ctx context.Context, c lifecycle.Command) (in lifecycle.Inputs, err error) {
	if in.Stack, err = v.DB.Stack(ctx, v.instance.StackID); err != nil {
		return in, err
	}
	if in.Watch, err = v.DB.Watch(ctx, in.Stack.ID); err != nil {
		return in, err
	}
	if c.DeploymentID != "" {
		if in.Deployment, err = v.DB.Deployment(ctx, c.DeploymentID); err != nil {
			return in, err
		}
	}
	if in.Deployment.Purpose == lifecycle.Preview {
		in.Configuration, err = v.DB.Preview(ctx, c.DeploymentID)
	} else {
		in.Configuration, err = v.DB.NumberedConfiguration(ctx, in.Stack, cmp.Or(c.Configuration, in.Stack.NumberFor(v.instance, c.Order, in.Deployment)))
	}
	return in, err
}

const defaultHealthSeconds = 30

func healthCheck(d lifecycle.Deployment) *protocol.HealthCheck {
	if d.Rolling.HealthCheck == "" {
		return nil
	}
	setting := "--health-timeout"
	if d.AppID != "" {
		setting += " or apps." + d.AppName + ".deploy.health-timeout"
	}
	return &protocol.HealthCheck{Probe: d.Rolling.HealthCheck, TimeoutSeconds: cmp.Or(d.Rolling.HealthSeconds, defaultHealthSeconds), TimeoutSetting: setting}
}

func (v visit) describeRun(in lifecycle.Inputs, c lifecycle.Command) protocol.Run {
	s, config, d := in.Stack, in.Configuration, in.Deployment
	run := protocol.Run{
		CommandID: c.ID, Type: c.Type, Cause: c.Cause, SentAt: c.CreatedAt, DeploymentID: c.DeploymentID, By: c.By,
		TimeoutSeconds: c.TimeoutSeconds, TimeoutSetting: c.TimeoutSetting,
		Stack: protocol.Stack{ID: s.ID, Name: s.Name, ARN: definition.StackARN(v.Account, s), Region: s.Region, Chef: config.Chef},
		Self:  v.instance.Row().Peer, Core: coreSteps(s.Settings), Recipes: c.Recipes, WhyRun: c.WhyRun,
		Program: d.Program, RebootIfNeeded: d.RebootIfNeeded,
	}
	if run.Volumes = v.instance.VolumesForRun(); len(run.Volumes) > 0 {
		run.Core = append(run.Core, protocol.VolumesStep)
	}
	if !d.Deploys() || len(c.Recipes) > 0 { // a host without Deploy recipes does not serve the app
		run.HealthCheck = healthCheck(d)
	}
	if c.Type == protocol.Setup {
		run.Self.Status = string(lifecycle.RunningSetup) // as the acknowledgement is about to make it
		if definition.UpdatesDue(v.instance, s) {
			run.Core = append(run.Core, protocol.UpdatesStep)
		}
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

// addPeers tells a run which instances the stack has. An automatic Configure gets the roster that it pinned, and so does a
// converge, so that an audit sees what Configure saw. Any other run with recipes gets the newest list, because the next roster may be waiting for that very run to end.
func (v visit) addPeers(ctx context.Context, run *protocol.Run, c lifecycle.Command, watch *lifecycle.Watch) (err error) {
	sha := c.RosterSHA256
	pinned := c.Type == protocol.Configure && c.DeploymentID == "" || c.Type == protocol.Converge && sha != ""
	if !pinned && (c.Type == protocol.Configure || len(c.Recipes) > 0) {
		if watch.Size <= lifecycle.FreshPeersLimit {
			rows, _, err := v.DB.Rows(ctx, run.Stack.ID, records.Page{})
			if run.Peers = lifecycle.Peers(rows); err != nil || len(c.Recipes) == 0 {
				return err
			}
			// Or a search would find a peer that has just come online, without the attributes that it saved.
			return v.DB.RenewNodes(ctx, run.Stack.ID, watch, rows, false)
		}
		sha = cmp.Or(watch.LatestSHA256, sha)
	}
	run.Roster, err = v.download(ctx, records.RosterKey(run.Stack.ID, sha), sha)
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
