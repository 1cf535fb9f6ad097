package cookbooks

import (
	"fmt"
	"slices"
	"strings"
)

// chefReleases has the release of Chef that each dialect stands for.
var chefReleases = map[string]string{"11.10": "11.10.4", "12": "12.22.6", "18": "18.11.21"}

// ChefVersion is one `chef_version` of a cookbook's metadata. A release of Chef must meet all the constraints of any one.
type ChefVersion struct {
	// Constraints is empty where the metadata computes them, or makes them conditional.
	Constraints []string `json:"constraints,omitempty"`
	File        string   `json:"file"`
	Line        int      `json:"line"`
}

// admits follows RubyGems, which also has !=. A constraint that cannot be read excludes nothing.
func (v ChefVersion) admits(release string) bool {
	return !slices.ContainsFunc(v.Constraints, func(constraint string) bool {
		rest, negated := strings.CutPrefix(strings.TrimSpace(constraint), "!=")
		met, err := satisfies(release, rest)
		return err == nil && met == negated
	})
}

// Exclusion is a cookbook whose `chef_version` rules a dialect out.
type Exclusion struct {
	Cookbook string
	// File is a path within the archive.
	File string
	Line int
	// Constraint is as the metadata has it, such as ">= 15.3". Alternatives are joined by "or".
	Constraint string
	// Message is a sentence that has the cookbook, the constraint and the fix, but not the place.
	Message string
}

// Excluding lists, by name, the cookbooks that rule out a dialect: "11.10", "12" or "18".
func (x *Index) Excluding(dialect string) (all []Exclusion) {
	for _, name := range x.names() {
		versions := x.Cookbooks[name].ChefVersions
		admits := func(dialect string) bool {
			return slices.ContainsFunc(versions, func(v ChefVersion) bool { return v.admits(chefReleases[dialect]) })
		}
		if len(versions) == 0 || chefReleases[dialect] == "" || admits(dialect) {
			continue
		}
		var alternatives []string
		for _, v := range versions {
			alternatives = append(alternatives, strings.Join(v.Constraints, ", "))
		}
		constraint, fix := strings.Join(alternatives, " or "), "use another version of the cookbook"
		for _, other := range []string{"18", "12", "11.10"} {
			if admits(other) {
				fix = "set `chef: " + other + "`, or " + fix
				break
			}
		}
		message := fmt.Sprintf("the cookbook %q needs Chef %s, but the dialect %s is Chef %s; %s", name, constraint, dialect, chefReleases[dialect], fix)
		all = append(all, Exclusion{name, versions[0].File, versions[0].Line, constraint, message})
	}
	return all
}

// CheckRecipeIn is CheckRecipe, and also refuses a recipe in a form that the dialect does not load.
func (x *Index) CheckRecipeIn(dialect, name string) error {
	if err := x.CheckRecipe(name); err != nil {
		return err
	}
	book, recipe := splitRecipe(name)
	if file := x.Cookbooks[book].NewerRecipes[recipe]; file != "" && dialect != "18" {
		return fmt.Errorf("the recipe %q is %s/%s, which only the dialect 18 loads; set `chef: 18`, or write it as recipes/%s.rb", name, book, file, recipe)
	}
	return nil
}
