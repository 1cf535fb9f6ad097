package cookbooks

import (
	"slices"
	"strings"
)

// BuiltIn is the source of AWS's cookbooks, which lay under every Chef 11.10 stack's own.
const BuiltIn = "https://github.com/aws/opsworks-cookbooks.git#release-chef-11.10"

// The names in BuiltIn, but for those that begin with opsworks_. The second list's are also community cookbooks' names.
var (
	onlyBuiltIn = strings.Fields("agent_version dependencies deploy gem_support mod_php5_apache2 scm_helper ssh_host_keys ssh_users test_suite")
	alsoBuiltIn = strings.Fields("apache2 ebs haproxy memcached mysql nginx packages passenger_apache2 php rails ruby s3_file unicorn")
)

// builtInAdvice continues a sentence about a missing cookbook, if that is one of AWS's.
func builtInAdvice(name string) string {
	const advice = "one of AWS's built-in cookbooks for Chef 11.10, list " + BuiltIn + " under `cookbooks:`, before your own"
	switch {
	case slices.Contains(onlyBuiltIn, name):
		return "; as it is " + advice
	case slices.Contains(alsoBuiltIn, name), strings.HasPrefix(name, "opsworks_"):
		return "; add it to their folder, or name a Berksfile under `cookbooks:` to have it fetched; if you mean " + advice
	}
	return ""
}
