package api

import (
	"cmp"
	"context"
	"fmt"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/records"
)

func (c call) cloneStack(ctx context.Context, u update[operator.CloneStackRequest]) (result operator.CreateStackResult, err error) {
	r := u.request
	s, err := c.stack(ctx, r.SourceStackId)
	if err != nil {
		return result, err
	}
	source, err := c.loadDraft(ctx, s)
	if err != nil {
		return result, err
	}
	d := c.newStack(cmp.Or(r.Name, s.Name+" copy"), cmp.Or(r.Region, s.Region))
	d.Chef, d.Settings, d.Kept, d.json[d.ID] = s.Chef, s.Settings, keepStackFields(s.Kept, r.KeptStackFields), source.json[s.ID]
	for _, l := range s.Layers {
		fresh := c.newLayer()
		d.json[fresh.ID], d.attributes[fresh.ID] = source.json[l.ID], source.attributes[l.ID]
		// In the source's target groups, the copy's instances would take its traffic.
		l.ID, l.CreatedAt, l.Tags, l.TargetGroups = fresh.ID, fresh.CreatedAt, nil, nil
		d.Layers = append(d.Layers, l)
	}
	err = cmp.Or(
		d.set(r.CustomJson, r.ConfigurationManager, d.patchSettings(u.sent)),
		c.pinAgent(ctx, &d, s.Agent, cmp.Or(r.AgentVersion, s.Agent.Version)),
		c.cloneCookbooks(ctx, &d, s, r.CookbooksFields, u.sent),
		c.cloneApps(ctx, &d, s, r.CloneAppIds))
	if err == nil {
		c.did(d.ID, "cloned the stack %s as %s", s.Name, d.Name)
		err = c.save(ctx, draft{}, d)
	}
	if err == nil && r.ClonePermissions {
		err = c.clonePermissions(ctx, d.Stack, s.Access.Grants)
	}
	return operator.CreateStackResult{StackId: d.ID}, err
}

// cloneCookbooks keeps the source's pin, unless the request names a source of its own.
func (c call) cloneCookbooks(ctx context.Context, d *draft, s lifecycle.Stack, given operator.CookbooksFields, request object) error {
	if d.CookbooksSource = s.CookbooksSource; given.CustomCookbooksSource == nil {
		d.CookbooksSHA256 = s.CookbooksSHA256
	}
	for _, sealed := range []*[]byte{&d.CookbooksSource.SealedPassword, &d.CookbooksSource.SealedSSHKey} {
		if *sealed == nil {
			continue
		}
		plain, err := c.Secrets.Open(ctx, s.ID, *sealed)
		if err == nil {
			*sealed, err = c.Secrets.Seal(ctx, d.ID, plain)
		}
		if err != nil {
			return fmt.Errorf("copying the credentials of the cookbooks' source: %w", err)
		}
	}
	return c.setCookbooksSource(ctx, d, given.UseCustomCookbooks, request)
}

func (c call) cloneApps(ctx context.Context, d *draft, s lifecycle.Stack, ids []string) (err error) {
	if len(ids) > len(s.Apps) {
		return invalid("CloneAppIds has %d entries, and the stack %s has %d apps", len(ids), s.Name, len(s.Apps))
	}
	d.Apps, err = each(ids, func(id string) (lifecycle.App, error) {
		entry, ok := s.App(id)
		if !ok {
			return entry, notFound("Unable to find app with ID %.80s in the stack %s", id, s.Name)
		}
		app, err := c.openApp(ctx, entry.SHA256)
		if err != nil {
			return entry, err
		}
		fresh := c.newApp(d.ID, app.Shortname)
		app.AppId, app.StackId, app.CreatedAt = fresh.AppId, fresh.StackId, fresh.CreatedAt
		return c.sealApp(ctx, app)
	})
	return err
}

// clonePermissions takes a commit for each grant. It hides a conflict, which would have the whole operation run again.
func (c call) clonePermissions(ctx context.Context, clone lifecycle.Stack, grants []lifecycle.Grant) error {
	for _, g := range grants {
		err := records.Retry(ctx, func() error {
			_, err := c.setPermission(ctx, operator.SetPermissionRequest{StackId: clone.ID, IamUserArn: g.ARN, AllowSsh: &g.SSH, AllowSudo: &g.Sudo, Level: g.Level})
			return err
		})
		if err != nil {
			return invalid("the stack %s was made, with the ID %s, but the permissions from %s on were not copied (%v); give them with SetPermission", clone.Name, clone.ID, g.ARN, err)
		}
	}
	return nil
}
