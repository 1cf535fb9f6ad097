package definition

import (
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// RecipeList is a list of recipes, and its name in the stack file or the request.
type RecipeList struct {
	Place   string
	Recipes []string
}

// eventsOf lists a layer's recipes by the stack file's names for the events.
func eventsOf(r lifecycle.Recipes) []RecipeList {
	return []RecipeList{{"setup", r.Setup}, {"configure", r.Configure}, {"deploy", r.Deploy}, {"undeploy", r.Undeploy}, {"shutdown", r.Shutdown}}
}

func CheckDigest(field, sha string) error {
	if !protocol.IsSHA256(sha) {
		return refuse.Invalid("%s is %.80q; give a SHA-256 digest in lower-case hex", field, sha)
	}
	return nil
}

func describeRecipes(r lifecycle.Recipes) operator.Recipes {
	return operator.Recipes{
		Setup: OrEmpty(r.Setup), Configure: OrEmpty(r.Configure), Deploy: OrEmpty(r.Deploy), Undeploy: OrEmpty(r.Undeploy), Shutdown: OrEmpty(r.Shutdown),
	}
}

// RecipeLists returns the recipes of each layer and event.
func (d Draft) RecipeLists() (lists []RecipeList) {
	for _, l := range d.wholeLayers() {
		for _, event := range eventsOf(l.Recipes) {
			lists = append(lists, RecipeList{"layers." + l.Shortname + "." + event.Place, event.Recipes})
		}
	}
	return lists
}

// CheckRecipes refuses the recipes to which check objects. check is nil for a stack without cookbooks.
func CheckRecipes(lists []RecipeList, check func(recipe string) error) error {
	var p Problems
	for _, list := range lists {
		if len(list.Recipes) > maxListEntries {
			p.Add("%s has %d recipes; the limit is %d, so gather them with include_recipe", list.Place, len(list.Recipes), maxListEntries)
			continue
		}
		for _, recipe := range list.Recipes {
			if check == nil {
				p.Add("%s: the recipe %.80s is not in the cookbooks, as the stack has none; set `cookbooks:` in the stack file", list.Place, recipe)
			} else if err := check(recipe); err != nil {
				p.Add("%s: %v", list.Place, err)
			}
		}
	}
	return p.Err()
}
