package definition

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"muster/shared/chefrepo"
	"muster/shared/operator"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

func (p *Problems) checkRepo(d Draft) {
	err := chefrepo.Validate(d.Repo)
	if key := d.Secrets.DataBagSecret(); err == nil && key != "" && key != operator.Unread {
		err = chefrepo.Open(d.Repo, key).Check()
	}
	if err != nil {
		p.Add("%v", err)
	}
}

// repoChanges has a line for each environment, role and data bag that differs. It shows no item's content.
func repoChanges(before, after protocol.ChefRepo, secrets Secrets) []operator.Change {
	return slices.Concat(
		namedChanges("environment", before.Environments, after.Environments, secrets, func(e protocol.Environment) Fields {
			f := describedFields(e.Described)
			for name, constraint := range e.CookbookVersions {
				f[fieldName("cookbook_versions", name)] = constraint
			}
			return f
		}),
		namedChanges("role", before.Roles, after.Roles, secrets, func(r protocol.Role) Fields {
			f := describedFields(r.Described)
			f["run_list"], f["policy_name"] = strings.Join(r.RunList, ", "), r.PolicyName
			for name, list := range r.EnvRunLists {
				f[fieldName("env_run_lists", name)] = "[" + strings.Join(list, ", ") + "]"
			}
			return f
		}),
		namedChanges("data bag", before.DataBags, after.DataBags, nil, func(items map[string]json.RawMessage) Fields {
			f := Fields{}
			for id, item := range items {
				f[id] = digest([]byte(jsonOf(item)))
			}
			return f
		}))
}

func describedFields(d protocol.Described) Fields {
	f := Fields{"description": d.Description}
	for name, text := range map[string]json.RawMessage{"default_attributes": d.DefaultAttributes, "override_attributes": d.OverrideAttributes} {
		if object, _ := ordered.Parse(text); object.Len() > 0 { // it has been validated
			f.addJSON(name, object)
		}
	}
	return f
}

func namedChanges[T any](kind string, before, after map[string]T, secrets Secrets, fields func(T) Fields) (list []operator.Change) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old, existed := before[name]
		from, to := fields(old), fields(after[name])
		secrets.hideIn("default_attributes", from, to)
		secrets.hideIn("override_attributes", from, to)
		change := operator.Change{Action: operator.Create, Kind: kind, Name: name, Fields: Differences(from, to, !existed)}
		if existed {
			change.Action = operator.Update
		}
		if !existed || jsonOf(old) != jsonOf(after[name]) { // which a new order of keys does too
			list = append(list, change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, stays := after[name]; !stays {
			list = append(list, operator.Change{Action: operator.Delete, Kind: kind, Name: name})
		}
	}
	return list
}
