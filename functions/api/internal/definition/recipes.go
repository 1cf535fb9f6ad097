package definition

import (
	"muster/functions/api/internal/refuse"
	"muster/shared/chefrepo"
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

// Checker checks run lists against the draft's roles and some cookbooks, which are nil if it has none.
func (d Draft) Checker(cookbooks chefrepo.Cookbooks) chefrepo.Checker {
	return chefrepo.Checker{Repo: d.Repo, Dialect: d.Chef, Cookbooks: cookbooks}
}

// CheckRecipes refuses the entries that could not run, and cookbooks that the environment does not allow.
func CheckRecipes(lists []RecipeList, checker chefrepo.Checker) error {
	var p Problems
	for _, list := range lists {
		if len(list.Recipes) > maxListEntries {
			p.Add("%s has %d recipes; the limit is %d, so gather them with include_recipe", list.Place, len(list.Recipes), maxListEntries)
			continue
		}
		for _, recipe := range list.Recipes {
			if err := checker.Check(recipe); err != nil {
				p.Add("%s: %v", list.Place, err)
			}
		}
	}
	if err := checker.CheckVersions(); err != nil {
		p.Add("%v", err)
	}
	return p.Err()
}
