package stackdata

import (
	"cmp"
	"slices"

	"muster/shared/protocol"
)

// appItems is the bag aws_opsworks_app.
func appItems(run protocol.Run) map[string]object {
	items := map[string]object{}
	for _, app := range run.Apps {
		source, sources := app.Source, []object{}
		for _, s := range app.DataSources {
			sources = append(sources, object{"arn": s.ARN, "type": s.Type, "database_name": orNull(s.Database)})
		}
		items[app.Shortname] = object{
			"app_id": app.ID, "name": app.Name, "shortname": app.Shortname, "type": app.Type,
			"deploy": app.Chosen && run.Type != protocol.Undeploy, "migrate": app.Migrate,
			"domains": list(app.Domains), "environment": environment(app), "data_sources": sources,
			"attributes": object{
				"document_root": orNull(app.Attributes["DocumentRoot"]), "rails_env": orNull(app.Attributes["RailsEnv"]),
				"auto_bundle_on_deploy": app.Attributes["AutoBundleOnDeploy"] == "true", "aws_flow_ruby_settings": orNull(app.Attributes["AwsFlowRubySettings"]),
			},
			"app_source": object{
				"type": source.Type, "url": orNull(source.URL), "revision": orNull(source.Revision),
				"user": orNull(source.User), "password": orNull(source.Password), "ssh_key": orNull(source.SSHKey),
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

func environment(app protocol.App) object {
	values := object{}
	for name, value := range app.Environment {
		values[name] = value
	}
	return values
}

// applicationType is the name that Chef 11.10 gave an app's type.
func applicationType(app protocol.App) string {
	if app.Type == "static" {
		return "web"
	}
	return app.Type
}

// applications is node[:opsworks][:applications].
func applications(run protocol.Run) []object {
	all := []object{}
	for _, app := range run.Apps {
		all = append(all, object{"name": app.Name, "slug_name": app.Shortname, "application_type": applicationType(app)})
	}
	return all
}

// deployments is node[:deploy]. Recipes act on every entry, so it has only the apps that the command is about.
func deployments(run protocol.Run) object {
	all := object{}
	for _, app := range run.Apps {
		if app.Chosen || run.Type == protocol.ExecuteRecipes {
			all[app.Shortname] = deployment(run, app)
		}
	}
	return all
}

func deployment(run protocol.Run, app protocol.App) object {
	source, domains := app.Source, list(app.Domains)
	if !slices.Contains(domains, app.Shortname) {
		domains = append(domains, app.Shortname)
	}
	return object{
		"application": app.Shortname, "application_type": applicationType(app), "deploy_to": "/srv/www/" + app.Shortname,
		"user": "deploy", "group": "www-data", "deploying_user": orNull(run.By), "migrate": app.Migrate,
		"domains": domains, "document_root": orNull(app.Attributes["DocumentRoot"]), "mounted_at": nil,
		"environment_variables": environment(app), "database": appDatabase(run, app), "memcached": object{"host": nil, "port": 11211},
		"scm": object{
			"scm_type": source.Type, "repository": orNull(source.URL), "revision": orNull(source.Revision),
			"user": orNull(source.User), "password": orNull(source.Password), "ssh_key": orNull(source.SSHKey),
		},
		"ssl_support": app.SSL, "ssl_certificate": orNull(app.Certificate),
		"ssl_certificate_key": orNull(app.PrivateKey), "ssl_certificate_ca": orNull(app.Chain),
		"rails_env": orNull(app.Attributes["RailsEnv"]), "auto_bundle_on_deploy": app.Attributes["AutoBundleOnDeploy"] == "true",
		"restart_command": nil, "sleep_before_restart": 0, "keep_releases": 5, "stack": object{"needs_reload": false},
		"symlinks": object{}, "symlink_before_migrate": object{}, "purge_before_symlink": []string{},
	}
}

// appDatabase describes the app's first data source, in full if that is registered with the stack.
func appDatabase(run protocol.Run, app protocol.App) object {
	if len(app.DataSources) == 0 {
		return object{}
	}
	source := app.DataSources[0]
	described := object{"database": cmp.Or(source.Database, app.Shortname), "reconnect": true, "data_source_provider": "rds"}
	for _, db := range run.Databases {
		if db.ARN == source.ARN {
			adapters := map[string]string{"postgres": "postgresql", "aurora-postgresql": "postgresql", "aurora-mysql": "mysql", "mariadb": "mysql"}
			merge(described, object{
				"adapter": orNull(cmp.Or(adapters[db.Engine], db.Engine)), "host": orNull(db.Address), "port": nil, "username": db.User, "password": db.Password,
			})
			if db.Port > 0 {
				described["port"] = db.Port
			}
		}
	}
	return described
}
