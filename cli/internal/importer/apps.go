package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"muster/shared/cookbooks"
	"muster/shared/operator"
	"muster/shared/protocol"
)

var notInVariable = regexp.MustCompile(`[^A-Za-z0-9]+`)

func (c *conversion) app(a item) (string, mapping) {
	m, name := newMapping(), a.text("Shortname")
	var variables []string
	secret := func(into mapping, key, value string) {
		if value != "" {
			variables = append(variables, c.secret(into, name, key))
		}
	}
	if title := a.text("Name"); title != name {
		m.set("name", title)
	}
	m.set("description", a.text("Description"))
	m.set("type", a.text("Type"))

	source, given := newMapping(), a.at("AppSource")
	if location, _ := given["Url"].(string); given["Type"] != "svn" {
		source.set("type", given.text("Type"))
		if source.set("url", cookbooks.WithoutCredentials(given.text("Url"))); cookbooks.WithoutCredentials(location) != location {
			c.note("app "+name, "its URL had a login or a query, which the file leaves out; check the url")
		}
		source.set("revision", given.text("Revision"))
		source.set("username", given.text("Username"))
		secret(source, "password", given.text("Password"))
		secret(source, "ssh-key", given.text("SshKey"))
	}
	m.set("source", source)
	m.set("domains", a.texts("Domains"))

	if given := a.at("SslConfiguration"); a.flag("EnableSsl") {
		ssl := newMapping()
		ssl.set("certificate", given.text("Certificate"))
		secret(ssl, "private-key", given.text("PrivateKey"))
		ssl.set("chain", given.text("Chain"))
		m.set("ssl", ssl)
	}
	m.set("data-sources", c.dataSources(name, a))

	attributes := newMapping()
	for _, field := range [][2]string{{"document-root", "DocumentRoot"}, {"rails-env", "RailsEnv"}, {"aws-flow-ruby-settings", "AwsFlowRubySettings"}} {
		attributes.set(field[0], a.at("Attributes").text(field[1]))
	}
	attributes.set("auto-bundle-on-deploy", a.at("Attributes").text("AutoBundleOnDeploy") == "true")
	m.set("attributes", attributes)

	plain, secure := newMapping(), newMapping()
	for _, variable := range a.items("Environment") {
		if key, value := variable.text("Key"), variable.text("Value"); variable.flag("Secure") || value == operator.Filtered {
			secret(secure, key, operator.Filtered)
		} else {
			plain.put(key, encode(value))
		}
	}
	m.set("environment", plain)
	m.set("secure-environment", secure)
	if len(variables) > 0 {
		c.note("app "+name, "its secrets are not in the file; export %s", strings.Join(variables, ", "))
	}
	a.drop("AppId CreatedAt")
	c.noteLeft("app "+name, a)
	return name, m
}

// secret has a key read from an environment variable, which it returns. So even a value that was saved in the clear stays out of the file.
func (c *conversion) secret(into mapping, owner, key string) string {
	from, variable := newMapping(), c.variable(owner+"_"+key)
	from.set("env", variable)
	from.node.Style = yaml.FlowStyle
	into.set(key, from)
	return variable
}

// variable returns a name that a shell can export, and that no other secret has.
func (c *conversion) variable(words string) string {
	base := strings.ToUpper(notInVariable.ReplaceAllString(words, "_"))
	if base[0] <= '9' {
		base = "APP_" + base
	}
	name := base
	for n := 2; slices.Contains(c.variables, name); n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	c.variables = append(c.variables, name)
	return name
}

func (c *conversion) dataSources(app string, a item) mapping {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, given := range a.items("DataSources") {
		source := newMapping()
		switch given["Type"] {
		case protocol.RDSSource:
			c.note("app "+app, "register its database %v with RegisterRdsDbInstance, so that recipes get its address and login", given["Arn"])
			source.set("arn", given.text("Arn"))
		case protocol.AnyMysqlSource, protocol.OneMysqlSource: // the old instance's ARN means nothing here
			source.set("type", protocol.AnyMysqlSource)
		default:
			continue
		}
		given.drop("Type Arn")
		source.set("database", given.text("DatabaseName"))
		list.Content = append(list.Content, source.node)
	}
	return mapping{list}
}
