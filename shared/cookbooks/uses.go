package cookbooks

import (
	"fmt"
	"slices"
)

// CheckVersion refuses a cookbook whose version is outside a constraint. Its error completes "asks for".
func (x *Index) CheckVersion(cookbook, constraint string) error {
	if x.Cookbooks[cookbook] == nil {
		return nil
	}
	return x.checkDependency(Dependency{Name: cookbook, Constraints: []string{constraint}}, nil)
}

// CheckDialect refuses a recipe if its cookbook, or one that a run would load with it, rules the dialect out.
func (x *Index) CheckDialect(dialect, recipe string) error {
	first, _ := splitRecipe(recipe)
	loaded := []string{first}
	for n := 0; n < len(loaded); n++ {
		if book := x.Cookbooks[loaded[n]]; book != nil {
			for _, dep := range book.Depends {
				if !slices.Contains(loaded, dep.Name) {
					loaded = append(loaded, dep.Name)
				}
			}
		}
	}
	for _, e := range x.Excluding(dialect) {
		if slices.Contains(loaded, e.Cookbook) {
			return fmt.Errorf("the recipe %q cannot run: %s (%s:%d)", recipe, e.Message, e.File, e.Line)
		}
	}
	return nil
}
