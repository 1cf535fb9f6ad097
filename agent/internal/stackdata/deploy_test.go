package stackdata

import (
	"encoding/json"
	"testing"
	"time"

	"muster/shared/protocol"
)

func build(t *testing.T, run protocol.Run, builtIn bool) Data {
	t.Helper()
	data, err := Build(run, "1", builtIn)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func withApps(chef string, command protocol.CommandType, custom string) protocol.Run {
	run := shop(custom)
	run.Stack.Chef, run.Type = chef, command
	run.Apps = []protocol.App{
		{Shortname: "shop", Type: "static", Domains: []string{"shop.example.com"}},
		{Shortname: "blog", Type: "php", Environment: map[string]string{"A": "$Z", "Z": "1"}, EnvironmentOrder: []string{"Z", "A"}},
	}
	return run
}

func TestACommandSeesEveryAppUnlessItIsAboutOne(t *testing.T) {
	for _, command := range []protocol.CommandType{protocol.Configure, protocol.Shutdown, protocol.ExecuteRecipes} {
		data := build(t, withApps("11.10", command, ""), false)
		wantAt(t, data.Attributes, "deploy.shop.application_type", `"static"`)
		wantAt(t, data.Attributes, "deploy.blog.environment_variables", `{"Z":"1","A":"$Z"}`)
	}
	for _, command := range []protocol.CommandType{protocol.Deploy, protocol.Undeploy, protocol.ExecuteRecipes} {
		run := withApps("11.10", command, "")
		run.Apps[1].Chosen = true
		data := build(t, run, false)
		wantAt(t, data.Attributes, "deploy.shop", "")
		wantAt(t, data.Fallback, "deploy.shop", "")
		wantAt(t, data.Attributes, "deploy.blog.application", `"blog"`)
	}
}

func TestACookbooksDefaultsAreOnlyAFallback(t *testing.T) {
	old, recent := build(t, withApps("11.10", protocol.Configure, ""), false), build(t, withApps("12", protocol.Configure, ""), false)
	for key, want := range map[string]string{"deploy_to": `"/srv/www/shop"`, "user": `"deploy"`, "group": `"www-data"`, "rails_env": "null"} {
		wantAt(t, old.Attributes, "deploy.shop."+key, "")
		wantAt(t, old.Fallback, "deploy.shop."+key, want)
		wantAt(t, recent.Fallback, "deploy.shop."+key, want)
	}
	for key, want := range map[string]string{
		"symlinks": "{}", "symlink_before_migrate": "{}", "purge_before_symlink": "[]", "keep_releases": "5",
		"restart_command": `"echo 'restarting app'"`, "sleep_before_restart": "0", "stack": `{"needs_reload":false}`,
	} {
		wantAt(t, old.Attributes, "deploy.shop."+key, "")
		wantAt(t, old.Fallback, "deploy.shop."+key, want)
		wantAt(t, recent.Attributes, "deploy.shop."+key, "")
		wantAt(t, recent.Fallback, "deploy.shop."+key, "")
	}
	builtIn := build(t, withApps("11.10", protocol.Configure, ""), true)
	wantAt(t, builtIn.Fallback, "deploy.shop.keep_releases", "")
	wantAt(t, builtIn.Fallback, "deploy.blog.symlink_before_migrate", `{"config/opsworks.php":"opsworks.php"}`)
}

func TestBagsKeepTheOrderOfKeysAndHaveAnAppsShortNameAsADomain(t *testing.T) {
	bags := build(t, withApps("12", protocol.Configure, `{"opsworks": {"data_bags": {"fw": {"main": {"ssh": 1, "drop": 2}}}}}`), false).Bags()
	wantAt(t, bags["aws_opsworks_app"]()["shop"], "domains", `["shop.example.com","shop"]`)
	if rules, _ := json.Marshal(bags["fw"]()["main"]); string(rules) != `{"ssh":1,"drop":2,"id":"main"}` {
		t.Errorf("the item is %s", rules)
	}
}

func TestTheBuiltInLayersGetWhatOpsWorksComputed(t *testing.T) {
	run := withApps("11.10", protocol.Configure, `{"mysql": {"server_root_password": "hunter2"}}`)
	run.Layers = []protocol.Layer{
		{ID: "l1", Shortname: "front", Type: "web", BuiltIn: true}, {ID: "l2", Shortname: "lb", Type: "lb", BuiltIn: true},
		{ID: "l3", Shortname: "db", Type: "db-master"}, {ID: "l4", Shortname: "cache", Type: "memcached"},
	}
	run.Peers = append(run.Peers,
		protocol.Peer{ID: "new", Hostname: "db1", Status: "online", PrivateIP: "10.0.0.3", LayerIDs: []string{"l3"}, CreatedAt: time.Unix(2, 0)},
		protocol.Peer{ID: "old", Hostname: "db2", Status: "online", PrivateIP: "10.0.0.4", LayerIDs: []string{"l3", "l4"}, CreatedAt: time.Unix(1, 0)})
	run.Apps[0].DataSources = []protocol.DataSource{{Type: protocol.AnyMysqlSource}}
	run.Apps[1].DataSources = []protocol.DataSource{{Type: protocol.OneMysqlSource, ARN: "arn:instance/new"}}
	data := build(t, run, true)
	for path, want := range map[string]string{
		"haproxy.static_backends":     `[{"backends":1,"ip":"10.0.0.2","name":"web2"}]`,
		"haproxy.static_applications": `{"shop":{"domains":["shop.example.com","shop"],"mounted_at":null}}`,
		"haproxy.php_backends":        "[]", "haproxy.rails_applications": "{}",
		"mysql.clients":             `["10.0.0.2","10.0.0.3","10.0.0.4"]`,
		"deploy.shop.database.host": `"10.0.0.4"`, "deploy.blog.database.host": `"10.0.0.3"`, "deploy.shop.database.password": `"hunter2"`,
		"deploy.shop.memcached.host": `"10.0.0.4"`,
		"opsworks.instance.layers":   `["lb","front","web"]`, "opsworks.layers.web.instances.web2.id": `"i2"`, "opsworks.layers.db-master": "",
		"opsworks.ruby_stack": `"dependencies"`,
	} {
		wantAt(t, data.Attributes, path, want)
	}
	wantAt(t, build(t, shop(`{"opsworks": {"ruby_version": "2.6"}}`), true).Attributes, "opsworks.ruby_stack", `"ruby"`)
	wantAt(t, build(t, shop(""), true).Attributes, "haproxy", "")
}

func TestADeployKeyArrivesAsSSHNeedsIt(t *testing.T) {
	run := withApps("12", protocol.Configure, "")
	run.Apps[0].Source.SSHKey = "-----BEGIN----- \r\n  AAAA\t \n-----END-----"
	wantAt(t, build(t, run, false).Attributes, "deploy.shop.scm.ssh_key", `"-----BEGIN-----\nAAAA\n-----END-----\n"`)
}
