package protocol

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"
)

// MaxChefRepoBytes limits a ChefRepo as JSON, so that it fits in one request.
const MaxChefRepoBytes = 5 << 19

// ChefRepo is what a chef-repo has besides cookbooks. The fields' names are Chef's.
type ChefRepo struct {
	// Environment is that of the stack's hosts. Empty means _default.
	Environment  string                 `json:"environment,omitempty"`
	Environments map[string]Environment `json:"environments,omitempty"`
	Roles        map[string]Role        `json:"roles,omitempty"`
	// DataBags has each item as a JSON object, by bag and id. An encrypted item stays encrypted.
	DataBags map[string]map[string]json.RawMessage `json:"data_bags,omitempty"`
}

// Described is what roles and environments have in common. The attributes are JSON objects.
type Described struct {
	Description        string          `json:"description,omitempty"`
	DefaultAttributes  json.RawMessage `json:"default_attributes,omitempty"`
	OverrideAttributes json.RawMessage `json:"override_attributes,omitempty"`
}

// Role is a run list with attributes.
type Role struct {
	Described
	RunList []string `json:"run_list,omitempty"`
	// EnvRunLists replace RunList in the environments that they name.
	EnvRunLists map[string][]string `json:"env_run_lists,omitempty"`
	// PolicyName is set if the role stands for a run list of a Policyfile.
	PolicyName string `json:"policy_name,omitempty"`
}

// Environment is attributes for a set of hosts, and the versions of cookbooks that they may run.
type Environment struct {
	Described
	CookbookVersions map[string]string `json:"cookbook_versions,omitempty"`
}

// ChefRepoBlob is a ChefRepo as hosts download it, gzipped.
type ChefRepoBlob struct {
	Format int `json:"format"`
	ChefRepo
}

// TakesChefRepo reports whether an agent whose Facts.Commands has this value knows Run.ChefRepo.
func TakesChefRepo(commands int) bool { return commands > unreportedCommands }

// plainName matches the keys under which a short value says what a secret is for, as in "user": "mysql".
var plainName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(id|login|shell|home|groups?|comment|action|adapter|engine|encoding|environment|region|type|(\w*[_-])?(user_?name|name|user|host|hostname|port|database|db))$`)
})

const leastSecretUnderPlainName = 16

// SecretsOfItem lists the strings to mask of a decrypted data bag item, which was decoded from JSON. Short
// values under plain names are left out, since a log with every "mysql" or "deploy" masked cannot be read.
func SecretsOfItem(item map[string]any) (values []string) {
	var walk func(name string, value any)
	walk = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				walk(name, inner)
			}
		case []any:
			for _, inner := range value {
				walk(name, inner)
			}
		case string:
			if strings.TrimSpace(value) != "" && (len(value) >= leastSecretUnderPlainName || !plainName().MatchString(name)) {
				values = append(values, value)
			}
		}
	}
	for name, value := range item {
		if name != "id" {
			walk(name, value)
		}
	}
	return values
}
