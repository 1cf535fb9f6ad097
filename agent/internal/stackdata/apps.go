package stackdata

import (
	"maps"
	"slices"

	"muster/shared/ordered"
	"muster/shared/protocol"
)

// appItems is the bag aws_opsworks_app.
func appItems(run protocol.Run) object {
	items := object{}
	for _, app := range run.Apps {
		source, sources := app.Source, []object{}
		for _, s := range app.DataSources {
			sources = append(sources, object{"arn": s.ARN, "type": s.Type, "database_name": orNull(s.Database)})
		}
		items[app.Shortname] = object{
			"app_id": app.ID, "name": app.Name, "shortname": app.Shortname, "type": app.Type,
			"deploy": app.Chosen && slices.Contains(run.Type.Spec().Events, protocol.Deploy), "migrate": app.Migrate,
			"domains": domains(app), "environment": environment(app), "data_sources": sources,
			"attributes": object{
				"document_root": orNull(app.Attributes["DocumentRoot"]), "rails_env": orNull(app.Attributes["RailsEnv"]),
				"auto_bundle_on_deploy": app.Attributes["AutoBundleOnDeploy"] == "true", "aws_flow_ruby_settings": orNull(app.Attributes["AwsFlowRubySettings"]),
			},
			"app_source": object{
				"type": source.Type, "url": orNull(source.URL), "revision": orNull(source.Revision),
				"user": orNull(source.User), "password": orNull(source.Password), "ssh_key": sshKey(source),
			},
			"enable_ssl":        app.SSL,
			"ssl_configuration": object{"certificate": orNull(app.Certificate), "private_key": orNull(app.PrivateKey), "chain": orNull(app.Chain)},
		}
	}
	return items
}

// commandArgs is the args of the bag aws_opsworks_command.
func commandArgs(run protocol.Run) object {
	args := object{"app_ids": []string{}}
	for _, app := range run.Apps {
		if app.Chosen && run.Type != protocol.Setup {
			args["app_ids"], args["migrate"] = []string{app.ID}, app.Migrate
		}
	}
	return args
}

func environment(app protocol.App) *ordered.Object {
	values := &ordered.Object{}
	for _, name := range slices.Concat(app.EnvironmentOrder, slices.Sorted(maps.Keys(app.Environment))) {
		if value, ok := app.Environment[name]; ok {
			values.Set(name, value)
		}
	}
	return values
}

func sshKey(source protocol.AppSource) any { return orNull(protocol.TidySSHKey(source.SSHKey)) }

// domains are the app's own, and then its short name.
func domains(app protocol.App) []string {
	if slices.Contains(app.Domains, app.Shortname) {
		return app.Domains
	}
	return append(list(app.Domains), app.Shortname)
}

// applications is node[:opsworks][:applications].
func applications(run protocol.Run) []object {
	all := []object{}
	for _, app := range run.Apps {
		all = append(all, object{"name": app.Name, "slug_name": app.Shortname, "application_type": app.Type})
	}
	return all
}
