package lifecycle

import (
	"slices"
	"time"

	"muster/shared/protocol"
)

// Configuration is what a stack's hosts run. It never changes: a change makes the next one, and a
// command pins one whole when it is acknowledged, so no run mixes two.
type Configuration struct {
	StackID   string    `json:"stack_id"`
	Number    int64     `json:"number"`
	CreatedAt time.Time `json:"created_at"`
	// Chef is the cookbooks' dialect.
	Chef            string `json:"chef"`
	CookbooksSHA256 string `json:"cookbooks_sha256,omitempty"`
	// ChefRepoSHA256 names the blob that has the roles, environments and data bags.
	ChefRepoSHA256 string `json:"chef_repo_sha256,omitempty"`
	// JSONSHA256 names the blob that has the stack's and its layers' custom JSON.
	JSONSHA256 string `json:"json_sha256,omitempty"`
	// SealedSecrets has the values that recipes get over all custom JSON, and the key of the encrypted data bags.
	SealedSecrets []byte `json:"sealed_secrets,omitempty"`
	// Layers are by layer ID.
	Layers map[string]LayerConfiguration `json:"layers,omitempty"`
}

// LayerConfiguration is what the hosts of one layer run.
type LayerConfiguration struct {
	// Type is one of OpsWorks' built-in layer types, or empty for a custom layer.
	Type string `json:"type,omitempty"`
	// BuiltIn has the type's own recipes if the stack's cookbooks have them, and is otherwise empty.
	BuiltIn Recipes `json:"built_in,omitzero"`
	// Attributes are by the API's names. A password has a placeholder here, and its value in SealedAttributes.
	Attributes       map[string]string `json:"attributes,omitempty"`
	SealedAttributes []byte            `json:"sealed_attributes,omitempty"`

	Recipes  Recipes  `json:"recipes"`
	Packages []string `json:"packages,omitempty"`
}

// Recipes lists a layer's recipes for each lifecycle event.
type Recipes struct {
	Setup     []string `json:"setup,omitempty"`
	Configure []string `json:"configure,omitempty"`
	Deploy    []string `json:"deploy,omitempty"`
	Undeploy  []string `json:"undeploy,omitempty"`
	Shutdown  []string `json:"shutdown,omitempty"`
}

// All lists the recipes of every event, in the order of the events.
func (r Recipes) All() []string {
	return slices.Concat(r.Setup, r.Configure, r.Deploy, r.Undeploy, r.Shutdown)
}

// Usual lists the recipes that a host runs while it serves, each once.
func (r Recipes) Usual() (list []string) {
	for _, recipe := range slices.Concat(r.Setup, r.Configure, r.Deploy) {
		if !slices.Contains(list, recipe) {
			list = append(list, recipe)
		}
	}
	return list
}

// of lists the recipes of one lifecycle event.
func (r Recipes) of(event protocol.CommandType) []string {
	switch event {
	case protocol.Setup:
		return r.Setup
	case protocol.Configure:
		return r.Configure
	case protocol.Deploy:
		return r.Deploy
	case protocol.Undeploy:
		return r.Undeploy
	case protocol.Shutdown:
		return r.Shutdown
	}
	return nil
}

// Deploying returns those of the layers that have Deploy recipes.
func (c Configuration) Deploying(layerIDs []string) []string {
	return c.Serving(layerIDs, protocol.Deploy)
}

// Serving returns those of the layers that have recipes for a lifecycle event.
func (c Configuration) Serving(layerIDs []string, event protocol.CommandType) []string {
	return slices.DeleteFunc(slices.Clone(layerIDs), func(id string) bool {
		return len(c.Layers[id].BuiltIn.of(event))+len(c.Layers[id].Recipes.of(event)) == 0
	})
}

// RunList is the recipes that an order runs on an instance in these layers, each once. In each event, the built-in ones come first.
func (c Configuration) RunList(layerIDs []string, o Order) []string {
	var list []string
	add := func(recipes []string) {
		for _, recipe := range recipes {
			if !slices.Contains(list, recipe) {
				list = append(list, recipe)
			}
		}
	}
	spec := o.Type.Spec()
	for _, event := range spec.Events {
		for _, id := range layerIDs {
			add(c.Layers[id].BuiltIn.of(event))
		}
		for _, id := range layerIDs {
			add(c.Layers[id].Recipes.of(event))
		}
	}
	if spec.NamesRecipes {
		add(o.Recipes)
	}
	return list
}
