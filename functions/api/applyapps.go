package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ordered"
	"muster/shared/ports"
	"muster/shared/records"
)

// declareApps gives after the request's apps, and lists what that changes. A dry run stores nothing.
func (c call) declareApps(ctx context.Context, before lifecycle.Stack, after *lifecycle.Stack, r operator.ApplyStackRequest) (list []operator.Change, err error) {
	var p problems
	after.Apps = make([]lifecycle.App, len(r.Apps))
	for n, declared := range r.Apps {
		after.Apps[n].Shortname = declared.Shortname
	}
	if p.checkApps(after.Apps); len(p) > 0 {
		return nil, p.err()
	}
	for n, declared := range r.Apps {
		old, change := c.newApp(after.ID, declared.Shortname), operator.Change{Action: "create", Kind: "app", Name: declared.Shortname}
		after.Apps[n].ID = old.AppId
		at := slices.IndexFunc(before.Apps, func(a lifecycle.App) bool { return a.Shortname == declared.Shortname })
		lost := false
		if at >= 0 {
			after.Apps[n], change.Action = before.Apps[at], "update"
			old.AppId = before.Apps[at].ID
			stored, err := c.openApp(ctx, before.Apps[at].SHA256)
			if lost = ports.IsLost(err); err == nil {
				old = stored
			} else if !lost {
				return nil, err
			}
		}
		app := p.overlayApp(blankApp(old), old, declared.AppSpec)
		if change.Fields = appDifferences(old, app, at < 0 || lost); lost {
			// What it was cannot be known, so any of its fields may be a change.
			change.Fields = append([]operator.FieldChange{mended}, change.Fields...)
		} else if at >= 0 && len(change.Fields) == 0 {
			continue
		}
		if list = append(list, change); !r.DryRun && len(p) == 0 {
			if after.Apps[n], err = c.sealApp(ctx, app); err != nil {
				return nil, err
			}
		}
	}
	for _, app := range deletedApps(before, *after) {
		list = append(list, operator.Change{Action: "delete", Kind: "app", Name: app.Shortname})
	}
	return list, p.err()
}

func deletedApps(before, after lifecycle.Stack) []lifecycle.App {
	return slices.DeleteFunc(slices.Clone(before.Apps), func(a lifecycle.App) bool {
		_, kept := after.App(a.ID)
		return kept
	})
}

// appDifferences says of a secret only that it changes. A value that is secure on either side counts as one.
func appDifferences(before, after operator.App, isNew bool) []operator.FieldChange {
	from, to := appFields(before), appFields(after)
	old, now := appSecrets(&before), appSecrets(&after)
	for _, places := range []map[string]*string{old, now} {
		for place := range places {
			was, is := given(old[place], ""), given(now[place], "")
			if was != "" {
				from[place] = "(secret)"
			}
			if is != "" {
				to[place] = "(secret)"
			}
			if was != "" && is != "" && was != is {
				to[place] = "(another secret)"
			}
			if plain := strings.TrimPrefix(place, "secure-"); from[plain] != "" && now[place] != nil {
				from[plain] = "(secret)"
			}
		}
	}
	noteOrder(from, to, "environment", environmentOrder(before), environmentOrder(after))
	return differences(from, to, isNew)
}

func environmentOrder(app operator.App) *ordered.Object {
	names := &ordered.Object{}
	for _, v := range app.Environment {
		names.Set(v.Key, nil)
	}
	return names
}

// appFields leaves out the secrets.
func appFields(app operator.App) fields {
	source, rolling := app.AppSource, app.Rolling
	f := fields{
		"name": app.Name, "description": app.Description, "type": app.Type, "domains": strings.Join(app.Domains, ", "),
		"source.type": source.Type, "source.url": source.Url, "source.revision": source.Revision, "source.username": source.Username,
		"ssl.enabled": fmt.Sprint(app.EnableSsl), "deploy.batch": rolling.Batch, "deploy.health-check": rolling.HealthCheck,
		"deploy.max-failures": fmt.Sprint(given(rolling.MaxFailures, 0)),
	}
	if rolling.HealthTimeoutSeconds > 0 {
		f["deploy.health-timeout"] = fmt.Sprintf("%ds", rolling.HealthTimeoutSeconds)
	}
	for name, pem := range map[string]string{"ssl.certificate": app.SslConfiguration.Certificate, "ssl.chain": app.SslConfiguration.Chain} {
		if pem != "" {
			f[name] = "sha256 " + records.Digest([]byte(pem))[:16]
		}
	}
	for n, s := range app.DataSources {
		f[fmt.Sprintf("data-sources.%d", n+1)] = strings.TrimSpace(cmp.Or(s.Arn, s.Type) + " " + s.DatabaseName)
	}
	for name, value := range app.Attributes {
		f["attributes."+name] = value
	}
	for _, v := range app.Environment {
		if v.Secure {
			f["secure-environment."+v.Key] = `""`
		} else {
			f["environment."+v.Key] = fmt.Sprintf("%q", v.Value)
		}
	}
	return f
}
