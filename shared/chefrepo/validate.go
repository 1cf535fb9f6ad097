package chefrepo

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"muster/shared/ordered"
	"muster/shared/pattern"
	"muster/shared/protocol"
	"muster/shared/spelling"
)

// maxDepth is the depth that custom JSON may have.
const maxDepth = 64

var (
	nameForm = pattern.New(`^[A-Za-z0-9_-][A-Za-z0-9_.-]{0,199}$`)
	itemForm = pattern.New(`^[\w.-]+(::[\w.-]+)?$`)
)

// CheckName refuses a name that no role, environment, data bag or item may have.
func CheckName(name string) error {
	if !nameForm.MatchString(name) {
		return fmt.Errorf("%.80q is not a valid name; use letters, digits, _, - and inner dots", name)
	}
	return nil
}

// CheckEntry refuses text that cannot stand in a run list.
func CheckEntry(entry string) error {
	if !itemForm.MatchString(ParseItem(entry).Name) {
		return fmt.Errorf("%.80q is not a recipe's name or a role's; write cookbook::recipe, cookbook for its default, or role[NAME]", entry)
	}
	return nil
}

func checkObject(what string, text json.RawMessage) error {
	object, err := ordered.Parse(text)
	switch {
	case len(text) == 0:
	case err != nil:
		return fmt.Errorf("%s must be an object of keys and values", what)
	case ordered.Depth(object) > maxDepth:
		return fmt.Errorf("%s is nested over the limit of %d deep; flatten it", what, maxDepth)
	}
	return nil
}

// CheckAttributes refuses a role's or an environment's attributes that are not objects.
func CheckAttributes(d protocol.Described) error {
	return errors.Join(checkObject("default_attributes", d.DefaultAttributes), checkObject("override_attributes", d.OverrideAttributes))
}

// CheckRole refuses a role that is malformed.
func CheckRole(role protocol.Role) error {
	for _, entry := range slices.Concat(append(slices.Collect(maps.Values(role.EnvRunLists)), role.RunList)...) {
		if err := CheckEntry(entry); err != nil {
			return err
		}
	}
	return CheckAttributes(role.Described)
}

// CheckEnvironment refuses a repository that lacks its hosts' environment.
func CheckEnvironment(repo protocol.ChefRepo) error {
	name := repo.Environment
	if _, ok := repo.Environments[name]; ok || name == "" || name == DefaultEnvironment {
		return nil
	}
	if hint := spelling.Hint(name, slices.Sorted(maps.Keys(repo.Environments))); hint != "" {
		return fmt.Errorf("there is no environment %.80q in the chef-repo%s", name, hint)
	}
	return fmt.Errorf("there is no environment %.80q in the chef-repo; add environments/%.80s.json, which may hold just {}", name, name)
}

// CheckSize refuses a repository that would not fit in a request.
func CheckSize(repo protocol.ChefRepo) error {
	text, err := json.Marshal(repo)
	if len(text) > protocol.MaxChefRepoBytes {
		return fmt.Errorf("the roles, environments and data bags come to %d KiB; the limit is %d KiB, so move bulky data into a cookbook", len(text)>>10, protocol.MaxChefRepoBytes>>10)
	}
	return err
}

// Validate reports the first thing that is wrong with a repository, and that needs no cookbooks or key to see.
func Validate(repo protocol.ChefRepo) error {
	faults := []error{CheckSize(repo), CheckEnvironment(repo)}
	note := func(kind, name string, err error) {
		if err := errors.Join(CheckName(name), err); err != nil {
			faults = append(faults, fmt.Errorf("the %s %.80s: %w", kind, name, err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(repo.Roles)) {
		note("role", name, CheckRole(repo.Roles[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(repo.Environments)) {
		note("environment", name, CheckAttributes(repo.Environments[name].Described))
	}
	for _, bag := range slices.Sorted(maps.Keys(repo.DataBags)) {
		note("data bag", bag, nil)
		for _, id := range slices.Sorted(maps.Keys(repo.DataBags[bag])) {
			note("data bag "+bag+"'s item", id, checkObject("it", repo.DataBags[bag][id]))
		}
	}
	if n := slices.IndexFunc(faults, func(err error) bool { return err != nil }); n >= 0 {
		return faults[n]
	}
	return nil
}

// IsEmpty reports whether a stack with this repository has none.
func IsEmpty(repo protocol.ChefRepo) bool {
	return repo.Environment == "" && len(repo.Environments)+len(repo.Roles)+len(repo.DataBags) == 0
}
