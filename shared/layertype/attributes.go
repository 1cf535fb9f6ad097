package layertype

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"muster/shared/ordered"
)

// Kind is the type of an attribute's value. The API gives every value as text.
type Kind int

// The kinds.
const (
	Text Kind = iota
	Secret
	Flag
	Number
)

// Attribute is one of a layer's Attributes.
type Attribute struct {
	// Name is the API's.
	Name string
	Kind Kind
	// path is where AWS's cookbooks read the value in the node, if they do.
	path    string
	choices []string
}

// The attributes that Muster itself reads.
const (
	MysqlPassword = "MysqlRootPassword"
	// MysqlPasswordEverywhere gives that password to the hosts of other layers too.
	MysqlPasswordEverywhere = "MysqlRootPasswordUbiquitous"
)

var (
	haproxy = []Attribute{
		{Name: "EnableHaproxyStats", Kind: Flag, path: "haproxy.enable_stats"},
		{Name: "HaproxyStatsUrl", path: "haproxy.stats_url"},
		{Name: "HaproxyStatsUser", path: "haproxy.stats_user"},
		{Name: "HaproxyStatsPassword", Kind: Secret, path: "haproxy.stats_password"},
		{Name: "HaproxyHealthCheckUrl", path: "haproxy.health_check_url"},
		{Name: "HaproxyHealthCheckMethod", path: "haproxy.health_check_method"},
	}
	mysql = []Attribute{
		{Name: MysqlPassword, Kind: Secret, path: "mysql.server_root_password"},
		{Name: MysqlPasswordEverywhere, Kind: Flag},
	}
	memcached = []Attribute{{Name: "MemcachedMemory", Kind: Number, path: "memcached.memory"}}
	ganglia   = []Attribute{
		{Name: "GangliaUrl", path: "ganglia.web.url"},
		{Name: "GangliaUser", path: "ganglia.web.user"},
		{Name: "GangliaPassword", Kind: Secret, path: "ganglia.web.password"},
	}
	nodejs = []Attribute{{Name: "NodejsVersion", path: "opsworks_nodejs.version"}}
	java   = []Attribute{
		{Name: "Jvm", path: "opsworks_java.jvm"},
		{Name: "JvmVersion", path: "opsworks_java.jvm_version"},
		{Name: "JvmOptions", path: "opsworks_java.jvm_options"},
		{Name: "JavaAppServer", path: "opsworks_java.java_app_server"},
		{Name: "JavaAppServerVersion", path: "opsworks_java.java_app_server_version"},
	}
	ruby = []Attribute{
		{Name: "RubyVersion", path: "opsworks.ruby_version"},
		{Name: "RubygemsVersion", path: "opsworks_rubygems.version"},
		{Name: "ManageBundler", Kind: Flag, path: "opsworks_bundler.manage_package"},
		{Name: "BundlerVersion", path: "opsworks_bundler.version"},
	}
	rails = []Attribute{
		{Name: "RailsStack", path: "opsworks.rails_stack.name", choices: []string{"apache_passenger", "nginx_unicorn"}},
		{Name: "PassengerVersion", path: "passenger.version"},
	}
)

// Key is the attribute's name in the stack file.
func Key(name string) string {
	var key strings.Builder
	for n, letter := range name {
		if n > 0 && unicode.IsUpper(letter) {
			key.WriteByte('-')
		}
		key.WriteRune(unicode.ToLower(letter))
	}
	return key.String()
}

// Attributes lists those of all types.
func Attributes() []Attribute {
	return slices.Concat(haproxy, mysql, memcached, ganglia, nodejs, java, ruby, rails)
}

// IsSecret reports whether an attribute is a password.
func IsSecret(name string) bool {
	return slices.ContainsFunc(Attributes(), func(a Attribute) bool { return a.Name == name && a.Kind == Secret })
}

// Attribute finds one of the type's attributes.
func (t Type) Attribute(name string) (Attribute, bool) {
	n := slices.IndexFunc(t.Attributes, func(a Attribute) bool { return a.Name == name })
	if n < 0 {
		return Attribute{}, false
	}
	return t.Attributes[n], true
}

// Value converts the API's text. Its error follows the attribute's name, and never shows a secret.
func (a Attribute) Value(text string) (any, error) {
	switch {
	case a.Kind == Flag:
		if on, err := strconv.ParseBool(text); err == nil {
			return on, nil
		}
		return nil, fmt.Errorf("must be true or false, but it is %.40q", text)
	case a.Kind == Number:
		if n, err := strconv.Atoi(text); err == nil && n > 0 {
			return n, nil
		}
		return nil, fmt.Errorf("must be a whole number from 1, but it is %.40q", text)
	case a.choices != nil && !slices.Contains(a.choices, text):
		return nil, fmt.Errorf("must be %s, but it is %.40q", strings.Join(a.choices, " or "), text)
	case strings.ContainsFunc(text, unicode.IsControl):
		// The cookbooks write each value on one line of a configuration file.
		return nil, errors.New("must be one line, without control characters")
	}
	return text, nil
}

// Tell writes a layer's valid attributes into a node, where AWS's cookbooks read them.
func (t Type) Tell(node *ordered.Object, attributes map[string]string) {
	for _, a := range t.Attributes {
		text := attributes[a.Name]
		if text == "" || a.path == "" {
			continue
		}
		keys, parent := strings.Split(a.path, "."), node
		for _, key := range keys[:len(keys)-1] {
			if parent.At(key) == nil {
				parent.Set(key, &ordered.Object{})
			}
			parent = parent.At(key)
		}
		value, _ := a.Value(text)
		parent.Set(keys[len(keys)-1], value)
	}
}
