package web

import (
	"cmp"
	"context"
	"slices"

	"muster/cli/internal/progress"
	"muster/shared/operator"
)

// roll is a deployment, and how far it has come.
type roll struct {
	operator.Deployment
	Targets []target
	// Batch is the last one that has begun, from 1.
	Batch int
}

type target struct {
	operator.DeploymentTarget
	Batch    int
	Hostname string
	Command  operator.Command
}

// State is a status, told apart from waiting in the queue.
func (t target) State() string {
	switch {
	case t.Command.CommandId != "":
		return progress.Result(t.Command)
	case t.Status == "" || t.Status == "pending":
		return "waiting"
	}
	return t.Status
}

func (r roll) State() string {
	if r.Status == "running" && r.QueuedBehind != "" {
		return "queued"
	}
	return r.Status
}

func (r roll) Count(status string) int {
	return len(where(r.Targets, func(t target) bool { return t.Status == status }))
}

// Ended counts the hosts that have run it.
func (r roll) Ended() int { return r.Count("successful") + r.Count("failed") }

func (v *visit) follow(ctx context.Context, d operator.Deployment) (roll, error) {
	found, err := v.api.DescribeDeploymentTargets(ctx, operator.DescribeDeploymentTargetsRequest{DeploymentId: d.DeploymentId})
	begun := make(map[string]operator.DeploymentTarget, len(found))
	for _, t := range found {
		begun[t.InstanceId] = t
	}
	r, batches := roll{Deployment: d}, progress.BatchNumbers(d)
	for _, id := range d.InstanceIds {
		t := target{DeploymentTarget: begun[id], Batch: max(1, batches[id])}
		if t.InstanceId = id; t.Status != "" && t.Status != "skipped" {
			r.Batch = max(r.Batch, t.Batch)
		}
		r.Targets = append(r.Targets, t)
	}
	return r, err
}

func (v *visit) newestDeployments(ctx context.Context, most int) ([]operator.Deployment, error) {
	return v.api.DescribeDeployments(ctx, operator.DescribeDeploymentsRequest{StackId: v.Stack.StackId, Page: operator.Page{MaxResults: most}})
}

// notableRolls are the deployments that run, and of the newest, each app's last if it failed.
func (v *visit) notableRolls(ctx context.Context) ([]roll, error) {
	const lookBack, most = 20, 4
	notable, err := v.api.DescribeDeployments(ctx, operator.DescribeDeploymentsRequest{StackId: v.Stack.StackId, Running: true, Page: operator.Page{MaxResults: lookBack}})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(notable, func(a, b operator.Deployment) int { return a.CreatedAt.Compare(b.CreatedAt.Time) })
	newest, err := v.newestDeployments(ctx, lookBack)
	seen := map[string]bool{"": true}
	for _, d := range slices.Concat(notable, newest) {
		if d.Status == "failed" && !seen[d.AppId] {
			notable = append(notable, d)
		}
		seen[d.AppId] = true
	}
	rolls := make([]roll, min(len(notable), most))
	for n := 0; n < len(rolls) && err == nil; n++ {
		rolls[n], err = v.follow(ctx, notable[n])
	}
	return rolls, err
}

func deployments(ctx context.Context, v *visit) (any, error) {
	newest, err := v.newestDeployments(ctx, v.upToPage())
	if err != nil {
		return nil, err
	}
	shown, p := pagedNewest(v, newest)
	v.Page, v.Tab, v.Title = "deployments", "deployments", "Deployments"
	v.Busy = slices.ContainsFunc(shown, func(d operator.Deployment) bool { return d.Status == "running" })
	return struct {
		Rows  []roll
		Pager pager
	}{each(shown, func(d operator.Deployment) roll { return roll{Deployment: d} }), p}, nil
}

type batch struct {
	Number  int
	Targets []target
}

type deploymentPage struct {
	roll
	Actions []button
	// Failures are the first few, wherever they are in the pages.
	Failures []target
	Batches  []batch
	Pager    pager
}

func (v *visit) findDeployment(ctx context.Context, id string) (operator.Deployment, error) {
	found, err := v.api.DescribeDeployments(ctx, operator.DescribeDeploymentsRequest{DeploymentIds: []string{id}})
	return one(where(found, func(d operator.Deployment) bool { return d.StackId == v.Stack.StackId }), err, "deployment")
}

func deployment(ctx context.Context, v *visit) (any, error) {
	d, err := v.findDeployment(ctx, v.PathValue("id"))
	if err != nil {
		return nil, err
	}
	var p deploymentPage
	if p.roll, err = v.follow(ctx, d); err != nil {
		return nil, err
	}
	all, err := v.summaries(ctx)
	if err != nil {
		return nil, err
	}
	names := make(map[string]string, len(all))
	for _, i := range all {
		names[i.InstanceId] = i.Hostname
	}
	for n := range p.Targets {
		p.Targets[n].Hostname = names[p.Targets[n].InstanceId]
	}
	slices.SortStableFunc(p.Targets, func(a, b target) int { return cmp.Or(cmp.Compare(a.Batch, b.Batch), byName(a.Hostname, b.Hostname)) })
	shown, pager := paged(v, p.Targets)
	failures := where(p.Targets, func(t target) bool { return t.Status == "failed" })
	p.Failures, p.Pager = failures[:min(len(failures), mostAttention)], pager
	if err := cmp.Or(v.addCommands(ctx, shown), v.addCommands(ctx, p.Failures)); err != nil {
		return nil, err
	}
	for _, t := range shown {
		if len(p.Batches) == 0 || p.Batches[len(p.Batches)-1].Number != t.Batch {
			p.Batches = append(p.Batches, batch{Number: t.Batch})
		}
		last := &p.Batches[len(p.Batches)-1]
		last.Targets = append(last.Targets, t)
	}
	v.Page, v.Tab, v.Title, v.Busy = "deployment", "deployments", deploymentName(d), d.Status == "running"
	p.Actions, err = v.deploymentButtons(ctx, d, all)
	return p, err
}

func (v *visit) addCommands(ctx context.Context, targets []target) error {
	ids := each(where(targets, func(t target) bool { return t.CommandId != "" }), func(t target) string { return t.CommandId })
	if len(ids) == 0 {
		return nil
	}
	commands, err := v.api.DescribeCommands(ctx, operator.DescribeCommandsRequest{CommandIds: ids})
	for _, c := range commands {
		if n := slices.IndexFunc(targets, func(t target) bool { return t.CommandId == c.CommandId }); n >= 0 {
			targets[n].Command, targets[n].Hostname = c, c.Hostname
		}
	}
	return err
}

// deploymentButtons offers to cancel an app's deployment while it runs, and to undo its last.
func (v *visit) deploymentButtons(ctx context.Context, d operator.Deployment, all []summary) ([]button, error) {
	switch {
	case d.AppId == "" || d.Status == "running" && d.Halted != "":
		return nil, nil
	case d.Status == "running":
		return []button{v.button("cancel", "deployment", d.DeploymentId)}, nil
	}
	rows, err := v.appRows(ctx, all)
	for _, app := range rows {
		if app.Last != nil && app.Last.DeploymentId == d.DeploymentId && len(app.Actions) > 0 {
			return v.appButtons(app.App, "revision", d.Revision), err
		}
	}
	return nil, err
}
