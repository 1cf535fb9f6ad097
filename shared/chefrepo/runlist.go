// Package chefrepo has the rules for roles, environments and data bags, which the CLI and the control plane both apply. It is pure.
package chefrepo

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/shared/protocol"
	"muster/shared/spelling"
)

// DefaultEnvironment needs no file.
const DefaultEnvironment = "_default"

// Cookbooks are those that a run list is checked against.
type Cookbooks interface {
	CheckRecipeIn(dialect, recipe string) error
	// CheckVersion has no objection to a cookbook that is not there.
	CheckVersion(cookbook, constraint string) error
	// CheckDialect objects if the recipe's cookbook, or one that it depends on, rules the dialect out.
	CheckDialect(dialect, recipe string) error
}

// Item is one entry of a run list.
type Item struct {
	IsRole bool
	Name   string
	// Version is what follows @ in a recipe's name.
	Version string
}

// ParseItem reads role[NAME], recipe[NAME] or a recipe's bare name.
func ParseItem(text string) (item Item) {
	kind, rest, _ := strings.Cut(text, "[")
	if name, closed := strings.CutSuffix(rest, "]"); closed && (kind == "role" || kind == "recipe") {
		item.IsRole, text = kind == "role", name
	}
	if item.Name = text; !item.IsRole {
		item.Name, item.Version, _ = strings.Cut(text, "@")
	}
	return item
}

// Checker checks the entries of run lists.
type Checker struct {
	Repo    protocol.ChefRepo
	Dialect string
	// Cookbooks is nil for a stack that has none.
	Cookbooks Cookbooks
}

// Check refuses an entry that leads to a role or a recipe that is not there, or that the dialect cannot run.
func (c Checker) Check(entry string) error { return c.check(ParseItem(entry), map[string]bool{}) }

// As in Chef, a role is expanded once, so roles may include one another.
func (c Checker) check(item Item, seen map[string]bool) error {
	if !item.IsRole {
		return c.checkRecipe(item)
	}
	if seen[item.Name] {
		return nil
	}
	seen[item.Name] = true
	role, ok := c.Repo.Roles[item.Name]
	switch {
	case !ok && len(c.Repo.Roles) == 0:
		return fmt.Errorf("there is no role %.80q, as the stack has no roles; name the folder that holds roles/ with `chef-repo:` in the stack file", item.Name)
	case !ok:
		return fmt.Errorf("there is no role %.80q in the chef-repo%s", item.Name, spelling.Hint(item.Name, slices.Sorted(maps.Keys(c.Repo.Roles))))
	}
	list, ok := role.EnvRunLists[cmp.Or(c.Repo.Environment, DefaultEnvironment)]
	if !ok {
		list = role.RunList
	}
	for _, entry := range list {
		if err := c.check(ParseItem(entry), seen); err != nil {
			return fmt.Errorf("in role[%s]: %w", item.Name, err)
		}
	}
	return nil
}

func (c Checker) checkRecipe(item Item) error {
	if c.Cookbooks == nil {
		return fmt.Errorf("the recipe %.80s is not in the cookbooks, as the stack has none; set `cookbooks:` in the stack file", item.Name)
	}
	if err := c.Cookbooks.CheckRecipeIn(c.Dialect, item.Name); err != nil {
		return err
	}
	if cookbook, _, _ := strings.Cut(item.Name, "::"); item.Version != "" {
		if err := c.Cookbooks.CheckVersion(cookbook, item.Version); err != nil {
			return fmt.Errorf("the recipe %s asks for %w", item.Name, err)
		}
	}
	return c.Cookbooks.CheckDialect(c.Dialect, item.Name)
}

// CheckVersions refuses cookbooks whose versions the hosts' environment does not allow.
func (c Checker) CheckVersions() error {
	var faults []error
	if c.Cookbooks == nil {
		return nil
	}
	environment := cmp.Or(c.Repo.Environment, DefaultEnvironment)
	pins := c.Repo.Environments[environment].CookbookVersions
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		if err := c.Cookbooks.CheckVersion(name, pins[name]); err != nil {
			faults = append(faults, fmt.Errorf("the environment %s asks for %w; publish a version that it allows, or change its cookbook_versions", environment, err))
		}
	}
	return errors.Join(faults...)
}
