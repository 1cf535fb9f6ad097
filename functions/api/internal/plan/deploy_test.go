package plan

import (
	"fmt"
	"strings"
	"testing"

	"muster/shared/lifecycle"
	"muster/shared/protocol"
)

func TestHostsThatServeTheAppDeployFirstAndThoseWithoutRecipesLast(t *testing.T) {
	deploys := lifecycle.Recipes{Deploy: []string{"shop"}}
	d := Deploy{
		Deployment: lifecycle.Deployment{Type: protocol.Deploy, AppID: "app", Migrate: true}, AppType: "static",
		Stack:         lifecycle.Stack{Name: "shop", Layers: []lifecycle.Layer{{ID: "cache"}, {ID: "jobs"}, {ID: "web"}}},
		Configuration: lifecycle.Configuration{Layers: map[string]lifecycle.LayerConfiguration{"jobs": {Recipes: deploys}, "web": {Type: "web", Recipes: deploys}}},
	}
	for _, layer := range d.Stack.Layers {
		d.Rows = append(d.Rows, lifecycle.Row{Peer: protocol.Peer{ID: layer.ID + "1", LayerIDs: []string{layer.ID}}})
	}
	for chosen, want := range map[string]string{
		"cache1 jobs1 web1": "[web1 jobs1 cache1]",
		"jobs1 gone1":       "[jobs1]",
		"cache1":            "none can run the migration",
	} {
		if ids, err := d.Order(strings.Fields(chosen)); !strings.Contains(fmt.Sprint(ids, err), want) {
			t.Errorf("%s gives %v, %v; want %s", chosen, ids, err, want)
		}
	}
}
