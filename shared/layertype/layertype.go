// Package layertype is the table of OpsWorks' built-in layer types: which of AWS's Chef 11.10
// recipes each one ran, and which attributes it took.
package layertype

import (
	"fmt"
	"slices"
	"strings"

	"muster/shared/lifecycle"
)

// Custom is the type of a layer that has only its owner's recipes.
const Custom = "custom"

// Type is one row of the table.
type Type struct {
	Name string
	// App is the type of the apps that the layer serves, if any.
	App string
	// Restart and Stop are the recipes that control those apps. AWS's cookbooks have none that only starts one.
	Restart, Stop []string
	Attributes    []Attribute

	recipes lifecycle.Recipes
}

func list(recipes string) []string { return strings.Fields(recipes) }

func events(setup, configure, deploy, undeploy, shutdown string) lifecycle.Recipes {
	return lifecycle.Recipes{Setup: list(setup), Configure: list(configure), Deploy: list(deploy), Undeploy: list(undeploy), Shutdown: list(shutdown)}
}

// The recipes are those of OpsWorks' user guide, less two that AWS never published:
// opsworks_nodejs::npm and deploy::aws-flow-ruby-undeploy.
var types = []Type{
	{Name: Custom},
	{
		Name: "lb", Attributes: haproxy,
		recipes: events("haproxy", "haproxy::configure", "haproxy::configure", "", "haproxy::stop"),
	},
	{
		Name: "web", App: "static", Restart: list("deploy::web-restart"), Stop: list("nginx::stop"),
		recipes: events("nginx", "", "deploy::web", "deploy::web-undeploy", "nginx::stop"),
	},
	{
		Name: "php-app", App: "php", Restart: list("deploy::php-restart"), Stop: list("apache2::stop"),
		recipes: events("mysql::client dependencies mod_php5_apache2", "mod_php5_apache2::php php::configure", "deploy::php", "deploy::php-undeploy", "apache2::stop"),
	},
	{
		Name: "rails-app", App: "rails", Restart: list("deploy::rails-restart"), Stop: list("apache2::stop"), Attributes: slices.Concat(ruby, rails),
		recipes: events("apache2 apache2::mod_deflate passenger_apache2 passenger_apache2::mod_rails passenger_apache2::rails",
			"rails::configure", "deploy::rails", "deploy::rails-undeploy", "apache2::stop"),
	},
	{
		Name: "nodejs-app", App: "nodejs", Restart: list("deploy::nodejs-restart"), Stop: list("deploy::nodejs-stop"), Attributes: nodejs,
		recipes: events("opsworks_nodejs", "opsworks_nodejs::configure", "opsworks_nodejs deploy::nodejs", "deploy::nodejs-undeploy", "deploy::nodejs-stop"),
	},
	{
		Name: "java-app", App: "java", Restart: list("deploy::java-restart"), Stop: list("deploy::java-stop"), Attributes: java,
		recipes: events("opsworks_java::setup", "opsworks_java::configure", "deploy::java", "deploy::java-undeploy", "deploy::java-stop"),
	},
	{
		Name: "db-master", Attributes: mysql,
		recipes: events("mysql::server dependencies deploy::mysql", "deploy::mysql", "deploy::mysql", "", "mysql::stop"),
	},
	{
		Name: "memcached", Attributes: memcached,
		recipes: events("memcached", "", "", "", "memcached::stop"),
	},
	{
		Name: "monitoring-master", Attributes: ganglia,
		recipes: events("opsworks_ganglia::server", "opsworks_ganglia::configure-server",
			"opsworks_ganglia::configure-server opsworks_ganglia::deploy", "", "apache2::stop"),
	},
	{
		Name: "aws-flow-ruby", App: "aws-flow-ruby", Attributes: ruby,
		recipes: events("opsworks_aws_flow_ruby::setup", "mysql::client opsworks_aws_flow_ruby::configure", "deploy::aws-flow-ruby", "", ""),
	},
}

// Names lists the types.
func Names() (names []string) {
	for _, t := range types {
		names = append(names, t.Name)
	}
	return names
}

// Of returns the type of this name, as a layer's attributes adjust it, and whether there is one. An empty name is Custom.
func Of(name string, attributes map[string]string) (Type, bool) {
	n := slices.IndexFunc(types, func(t Type) bool { return t.Name == name || name == "" && t.Name == Custom })
	if n < 0 {
		return Type{Name: name}, false
	}
	t := types[n]
	if t.App == "rails" && attributes["RailsStack"] == "nginx_unicorn" {
		t.Stop = list("unicorn::stop nginx::stop")
		t.recipes.Setup, t.recipes.Shutdown = list("unicorn::rails"), t.Stop
	}
	return t, true
}

// Recipes returns the type's own recipes in a stack of this Chef version, whose cookbooks has describes. They run
// all or not at all, since other cookbooks share AWS's names, such as nginx. If none will run, whyNot says why.
func (t Type) Recipes(chef string, has func(recipe string) bool) (recipes lifecycle.Recipes, whyNot string) {
	if t.Name == Custom {
		return recipes, ""
	}
	if chef != "11.10" {
		return recipes, fmt.Sprintf("they are for Chef 11.10, and the stack has Chef %s", chef)
	}
	for _, recipe := range t.recipes.All() {
		if !has(recipe) {
			return recipes, fmt.Sprintf("the stack's cookbooks lack %s; to run them, list AWS's built-in cookbooks before your own", recipe)
		}
	}
	return t.recipes, ""
}
