package stackdata

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"muster/shared/ordered"
	"muster/shared/protocol"
)

// deployTree is node[:deploy], with each app as describe gives it. Recipes act on every entry, so
// a command that is about one app has only that one.
func deployTree(run protocol.Run, describe func(protocol.App) object) object {
	aboutSome := run.Type == protocol.Deploy || run.Type == protocol.Undeploy ||
		slices.ContainsFunc(run.Apps, func(app protocol.App) bool { return app.Chosen })
	all := object{}
	for _, app := range run.Apps {
		if app.Chosen || !aboutSome {
			all[app.Shortname] = describe(app)
		}
	}
	return all
}

// deployGiven is what the stack says of an app. It outranks the cookbooks' defaults.
func deployGiven(run protocol.Run, app protocol.App, custom *ordered.Object) object {
	source := app.Source
	given := object{
		"application": app.Shortname, "application_type": app.Type, "deploying_user": orNull(run.By), "migrate": app.Migrate,
		"domains": domains(app), "environment_variables": environment(app), "database": appDatabase(run, app, custom),
		"scm": object{
			"scm_type": source.Type, "repository": orNull(source.URL), "revision": orNull(source.Revision),
			"user": orNull(source.User), "password": orNull(source.Password), "ssh_key": sshKey(source),
		},
		"ssl_support": app.SSL, "ssl_certificate": orNull(app.Certificate),
		"ssl_certificate_key": orNull(app.PrivateKey), "ssl_certificate_ca": orNull(app.Chain),
	}
	for key, name := range map[string]string{"document_root": "DocumentRoot", "rails_env": "RailsEnv"} {
		if value := app.Attributes[name]; value != "" {
			given[key] = value
		}
	}
	if value := app.Attributes["AutoBundleOnDeploy"]; value != "" {
		given["auto_bundle_on_deploy"] = value == "true"
	}
	if settings := []byte(app.Attributes["AwsFlowRubySettings"]); json.Valid(settings) {
		given["aws_flow_ruby_settings"] = json.RawMessage(settings)
	}
	if servers := online(run, ofType(run, "memcached")); len(servers) > 0 {
		given["memcached"] = object{"host": servers[0].PrivateIP}
	}
	return given
}

// deployFallback is what recipes took for granted of an app, and AWS's deploy cookbook has defaults for.
func deployFallback(run protocol.Run, app protocol.App, builtIn bool) object {
	values := object{
		"deploy_to": "/srv/www/" + app.Shortname, "user": "deploy", "group": "www-data",
		"document_root": nil, "mounted_at": nil, "rails_env": nil, "auto_bundle_on_deploy": false,
		"memcached": object{"host": nil, "port": 11211},
	}
	if run.Stack.Chef != "11.10" { // Chef 12 cookbooks would take the rest for the user's overrides
		return values
	}
	maps.Copy(values, object{
		"restart_command": "echo 'restarting app'", "sleep_before_restart": 0, "stack": object{"needs_reload": false},
		"symlinks": object{}, "symlink_before_migrate": object{}, "purge_before_symlink": []string{},
	})
	switch {
	case !builtIn:
		values["keep_releases"] = 5 // AWS's cookbook would prefer this value to opsworks.deploy_keep_releases
	// AWS's recipes write these files under shared/, and left it to the service to have them linked into each release.
	case app.Type == "php":
		values["symlink_before_migrate"] = object{"config/opsworks.php": "opsworks.php"}
	case app.Type == "rails":
		values["symlink_before_migrate"] = object{"config/database.yml": "config/database.yml", "config/memcached.yml": "config/memcached.yml"}
		values["rails_env"] = "production" // the cookbook puts it in RAILS_ENV before it sets its own default
	}
	return values
}

// appDatabase describes the app's first data source, in full if the stack knows its server.
func appDatabase(run protocol.Run, app protocol.App, custom *ordered.Object) object {
	if len(app.DataSources) == 0 {
		return object{}
	}
	source := app.DataSources[0]
	described := object{"database": cmp.Or(source.Database, app.Shortname), "reconnect": true, "data_source_provider": "rds"}
	if source.Type != protocol.RDSSource {
		password, _ := custom.At("mysql").Get("server_root_password")
		return merge(described, object{
			"data_source_provider": "stack", "type": "mysql", "adapter": "mysql",
			"host": orNull(mysqlHost(run, source)), "port": 3306, "username": "root", "password": password,
		})
	}
	for _, db := range run.Databases {
		if db.ARN == source.ARN {
			adapters := map[string]string{"postgres": "postgresql", "aurora-postgresql": "postgresql", "aurora-mysql": "mysql", "mariadb": "mysql"}
			adapter := orNull(cmp.Or(adapters[db.Engine], db.Engine))
			merge(described, object{"type": adapter, "adapter": adapter, "host": orNull(db.Address), "port": portOf(db), "username": db.User, "password": db.Password})
		}
	}
	return described
}

// mysqlHost is the address of the db-master instance that a data source means, or "" if that has never been online.
// Of several, it is the oldest, so that a newcomer with an empty database does not take over.
func mysqlHost(run protocol.Run, source protocol.DataSource) string {
	layers := ofType(run, "db-master")
	servers := slices.DeleteFunc(slices.Clone(run.Peers), func(p protocol.Peer) bool {
		return !inAny(p, layers) || source.Type == protocol.OneMysqlSource && !strings.HasSuffix(source.ARN, "/"+p.ID)
	})
	if len(servers) == 0 {
		return ""
	}
	oldest := slices.MinFunc(servers, func(a, b protocol.Peer) int { return a.CreatedAt.Compare(b.CreatedAt) })
	if oldest.Arrivals == 0 && oldest.Status != "online" {
		return ""
	}
	return oldest.PrivateIP
}
