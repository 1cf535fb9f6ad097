package cookbooks

import "encoding/json"

// Policy is what a Policyfile.lock.json says besides its cookbooks.
type Policy struct {
	Name string
	// RunList and each of NamedRunLists have items such as recipe[shop::web].
	RunList       []string
	NamedRunLists map[string][]string
	// Default and Override are JSON objects, or nil.
	Default, Override json.RawMessage
}
