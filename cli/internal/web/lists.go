package web

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"muster/shared/operator"
)

func layers(ctx context.Context, v *visit) (any, error) {
	found, err := v.layers(ctx)
	if err != nil {
		return nil, err
	}
	all, err := v.summaries(ctx)
	v.Page, v.Tab, v.Title = "layers", "layers", "Layers"
	return each(found, func(l operator.Layer) layerCard { return cardOf(l, all) }), err
}

type appRow struct {
	operator.App
	Last    *roll
	Actions []button
}

func (v *visit) appRows(ctx context.Context, all []summary) ([]appRow, error) {
	found, err := v.api.DescribeApps(ctx, operator.DescribeAppsRequest{StackId: v.Stack.StackId})
	if err != nil {
		return nil, err
	}
	rows := make([]appRow, len(found))
	var group errgroup.Group
	group.SetLimit(8)
	for n, app := range found {
		rows[n].App = app
		if slices.ContainsFunc(all, isOnline) {
			rows[n].Actions = v.appButtons(app)
		}
		group.Go(func() error {
			last, err := v.api.DescribeDeployments(ctx, operator.DescribeDeploymentsRequest{AppId: app.AppId, Page: operator.Page{MaxResults: 1}})
			if len(last) > 0 {
				rows[n].Last = &roll{Deployment: last[0]}
			}
			return err
		})
	}
	return rows, group.Wait()
}

// appButtons takes further parameters for the deploy's form.
func (v *visit) appButtons(app operator.App, given ...string) []button {
	buttons := []button{v.button("deploy", append(given, "app", app.AppId)...)}
	if app.RollbackRevision != "" {
		buttons = append(buttons, v.button("rollback", "app", app.AppId))
	}
	return buttons
}

func apps(ctx context.Context, v *visit) (any, error) {
	all, err := v.summaries(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := v.appRows(ctx, all)
	v.Page, v.Tab, v.Title = "apps", "apps", "Apps"
	v.Busy = slices.ContainsFunc(rows, func(r appRow) bool { return r.Last != nil && r.Last.Status == "running" })
	return rows, err
}

func users(ctx context.Context, v *visit) (any, error) {
	type row struct {
		operator.UserProfile
		SSH, Sudo bool
	}
	profiles, err := v.api.DescribeUserProfiles(ctx, operator.DescribeUserProfilesRequest{})
	if err != nil {
		return nil, err
	}
	permissions, err := v.api.DescribePermissions(ctx, operator.DescribePermissionsRequest{StackId: v.Stack.StackId})
	granted := map[string]operator.Permission{}
	for _, p := range permissions {
		granted[p.IamUserArn] = p
	}
	shown, p := paged(v, profiles)
	v.Page, v.Tab, v.Title = "users", "users", "Users"
	return struct {
		Rows  []row
		Pager pager
	}{each(shown, func(u operator.UserProfile) row {
		may := granted[u.IamUserArn]
		return row{u, may.AllowSsh, may.AllowSsh && may.AllowSudo}
	}), p}, err
}

func activity(ctx context.Context, v *visit) (any, error) {
	newest, err := v.api.DescribeActivity(ctx, operator.DescribeActivityRequest{StackId: v.Stack.StackId, Page: operator.Page{MaxResults: v.upToPage()}})
	shown, p := pagedNewest(v, newest)
	v.Page, v.Tab, v.Title = "activity", "activity", "Activity"
	return struct {
		Rows  []operator.Activity
		Pager pager
	}{shown, p}, err
}
