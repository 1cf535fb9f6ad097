package cookbooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"muster/shared/spelling"
)

// indexFormat is the version of an Index's JSON form.
const indexFormat = 1

// Index is what can be known of an archive without running it.
type Index struct {
	Format    int                  `json:"format"`
	Cookbooks map[string]*Cookbook `json:"cookbooks"`
	Files     int                  `json:"files"`
}

// Cookbook is one top-level folder of an archive.
type Cookbook struct {
	// Version is empty where the metadata computes it.
	Version string       `json:"version,omitempty"`
	Recipes []string     `json:"recipes,omitempty"`
	Depends []Dependency `json:"depends,omitempty"`
	// NewerRecipes has the file of each of Recipes that Chef 12 would not find: a recipe.rb, or YAML.
	NewerRecipes map[string]string `json:"newerRecipes,omitempty"`
	ChefVersions []ChefVersion     `json:"chefVersions,omitempty"`
}

// Dependency is one `depends` of a cookbook's metadata.
type Dependency struct {
	// Name is empty where the metadata computes it, or makes it conditional.
	Name        string   `json:"name,omitempty"`
	Constraints []string `json:"constraints,omitempty"`
	File        string   `json:"file"`
	Line        int      `json:"line"`
}

func (x *Index) names() []string { return slices.Sorted(maps.Keys(x.Cookbooks)) }

// maxProblems keeps a refusal readable, and its cost bounded.
const maxProblems = 100

// Unmet is a dependency that is missing or has the wrong version.
type Unmet struct {
	Dependency
	Message string
}

// Unmet lists such dependencies, as far as maxProblems.
func (x *Index) Unmet() []Unmet {
	var all []Unmet
	names := x.names()
	for _, name := range names {
		for _, dep := range x.Cookbooks[name].Depends {
			if len(all) == maxProblems {
				return all
			}
			if err := x.checkDependency(dep, names); err != nil {
				all = append(all, Unmet{dep, fmt.Sprintf("the cookbook %q depends on %v", name, err)})
			}
		}
	}
	return all
}

// CheckDependencies reports Unmet, one per line.
func (x *Index) CheckDependencies() error {
	var problems []error
	for _, unmet := range x.Unmet() {
		problems = append(problems, fmt.Errorf("%s:%d: %s", unmet.File, unmet.Line, unmet.Message))
	}
	if len(problems) == maxProblems {
		problems = append(problems, errors.New("and perhaps more"))
	}
	return errors.Join(problems...)
}

func (x *Index) checkDependency(dep Dependency, names []string) error {
	if dep.Name == "" {
		return nil
	}
	other := x.Cookbooks[dep.Name]
	if other == nil {
		advice := cmp.Or(builtInAdvice(dep.Name), spelling.Hint(dep.Name, names), "; add it to their folder, or name a Berksfile under `cookbooks:` to have it fetched")
		return fmt.Errorf("%q, which is not among the cookbooks%s", dep.Name, advice)
	}
	for _, constraint := range dep.Constraints {
		ok, err := satisfies(other.Version, constraint)
		if err != nil {
			return fmt.Errorf("%q, but %w", dep.Name, err)
		}
		if !ok {
			return fmt.Errorf("%q %s, but the cookbooks hold version %s", dep.Name, constraint, other.Version)
		}
	}
	return nil
}

// Unchecked lists, as file:line, each `depends` that only running the metadata could settle.
func (x *Index) Unchecked() []string {
	var places []string
	for _, name := range x.names() {
		for _, dep := range x.Cookbooks[name].Depends {
			if dep.Name == "" {
				places = append(places, fmt.Sprintf("%s:%d", dep.File, dep.Line))
			}
		}
	}
	return slices.Compact(places)
}

// CheckRecipe refuses a name, cookbook::recipe or cookbook, that the archive does not hold.
func (x *Index) CheckRecipe(name string) error {
	bookName, recipe := splitRecipe(name)
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("the recipe %.200q is not in the cookbooks%s", name, fmt.Sprintf(format, args...))
	}
	book := x.Cookbooks[bookName]
	if book == nil {
		if near := spelling.Nearest(bookName, x.names()); near != "" && x.Cookbooks[near].has(recipe) {
			return refuse("; did you mean %q?", near+strings.TrimPrefix(name, bookName))
		}
		if hint := spelling.Hint(name, x.recipes()); hint != "" {
			return refuse("%s", hint)
		}
		return refuse(": there is no cookbook %.200q, only %s%s", bookName, some(x.names()), builtInAdvice(bookName))
	}
	if book.has(recipe) {
		return nil
	}
	if near := spelling.Nearest(recipe, book.Recipes); near != "" {
		return refuse("; did you mean %q?", bookName+"::"+near)
	}
	return refuse(": %s has no recipes/%.200s.rb; its recipes are %s", bookName, recipe, some(book.Recipes))
}

func splitRecipe(name string) (cookbook, recipe string) {
	cookbook, recipe, qualified := strings.Cut(name, "::")
	if !qualified {
		recipe = "default"
	}
	return cookbook, recipe
}

// recipeIn names the recipe that a file of a cookbook is, or returns "".
func recipeIn(file string) string {
	if file == "recipe.rb" {
		return "default"
	}
	folder, base := path.Split(file)
	if kind := path.Ext(base); folder == "recipes/" && slices.Contains([]string{".rb", ".yml", ".yaml"}, kind) && base[0] != '.' {
		return strings.TrimSuffix(base, kind)
	}
	return ""
}

// Has reports whether the archive holds a recipe.
func (x *Index) Has(name string) bool { return x.CheckRecipe(name) == nil }

func (c *Cookbook) has(recipe string) bool { return slices.Contains(c.Recipes, recipe) }

func (x *Index) recipes() []string {
	var all []string
	for _, name := range x.names() {
		for _, recipe := range x.Cookbooks[name].Recipes {
			all = append(all, name+"::"+recipe)
		}
	}
	return all
}

func some(names []string) string {
	const shown = 12
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > shown:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
