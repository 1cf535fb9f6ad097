package functions_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"muster/functions/api"
	"muster/shared/operator"
	"muster/shared/ports"
)

func (w *world) plan(r operator.ApplyStackRequest) string {
	r.DryRun = true
	return fmt.Sprint(ask[operator.ApplyStackResult](w, "ApplyStack", r).Changes)
}

func TestAPlanNamesEachChangeAndIsEmptyOnceApplied(t *testing.T) {
	w := newWorld(t)
	r := w.definition()
	r.CustomJson = `{"big": 12345678901234567890, "a": {"stack": 2, "list": [1], "gone": {"x": 1}}}`
	r.Layers[1] = operator.LayerSpec{Shortname: "cache", Packages: []string{"redis"}}
	const want = "[{update stack shop [{json (order of keys) a, big big, a  false} {json.a.stack 1 2  false}]} {create layer cache [{packages  redis  false}]} {delete layer db []}]"
	if got := w.plan(r); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	version := ask[operator.ApplyStackResult](w, "ApplyStack", r).Version
	if got := w.plan(r); got != "[]" {
		t.Errorf("the second plan is %s", got)
	}
	r.IfVersion = &version
	w.refused(w.call("ApplyStack", r), "has changed since the plan")
}

func TestABadDefinitionIsRefusedByNameAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.joined("web1").work().assign("web")
	for want, spoil := range map[string]func(*operator.ApplyStackRequest){
		"shop::wbe":                func(r *operator.ApplyStackRequest) { r.Layers[0].CustomRecipes.Shutdown = []string{"shop::wbe"} },
		"nginx":                    func(r *operator.ApplyStackRequest) { r.CookbooksSha256 = w.upload("name 'shop'\ndepends 'nginx'") },
		"as the stack has none":    func(r *operator.ApplyStackRequest) { r.CookbooksSha256 = "" },
		"web1 is assigned to it":   func(r *operator.ApplyStackRequest) { r.Layers = r.Layers[1:] },
		"two layers":               func(r *operator.ApplyStackRequest) { r.Layers[1].Shortname = "web" },
		"not valid JSON at line 2": func(r *operator.ApplyStackRequest) { r.CustomJson = "{\n,}" },
		"must be one JSON object":  func(r *operator.ApplyStackRequest) { r.CustomJson = "[]" },
		"not a package's name":     func(r *operator.ApplyStackRequest) { r.Layers[0].Packages = []string{"--force"} },
		"at least three times":     func(r *operator.ApplyStackRequest) { r.Settings.HeartbeatSeconds = 200 },
		"core setup has no step":   func(r *operator.ApplyStackRequest) { r.Settings.Core = map[string]bool{"host": true} },
		"use 12 or 11.10": func(r *operator.ApplyStackRequest) {
			r.ConfigurationManager = &operator.ConfigurationManager{Version: "11.1"}
		},
	} {
		r := w.definition()
		r.Settings.RunTimeoutSeconds = 5
		spoil(&r)
		w.refused(w.call("ApplyStack", r), want)
	}
	if got := w.plan(w.definition()); got != "[]" {
		t.Errorf("the stack changed: %s", got)
	}
}

// afterList runs something right after the first listing, as a request that races would.
type afterList struct {
	ports.Store
	race func()
}

func (s *afterList) List(ctx context.Context, q ports.Query) ([]ports.Record, error) {
	found, err := s.Store.List(ctx, q)
	if race := s.race; race != nil {
		s.race = nil
		race()
	}
	return found, err
}

func TestALayerIsNotDeletedUnderARacingAssignment(t *testing.T) {
	w := newWorld(t)
	a := w.joined("db1").work()
	w.api.DB.Store = &afterList{w.db.Store, func() { a.assign("db") }}
	w.refused(w.call("DeleteLayer", operator.DeleteLayerRequest{LayerId: w.layers["db"]}), "db1 is assigned to it")
	w.joined("db2").work().assign("db") // the fence is lifted
}

func TestStacksAndLayersByOpsWorksOperations(t *testing.T) {
	w := newWorld(t)
	w.refused(w.call("CreateStack", operator.CreateStackRequest{Name: "SHOP"}), "already a stack named shop")
	id := ask[operator.CreateStackResult](w, "CreateStack", operator.CreateStackRequest{Name: "blog"}).StackId
	ask[operator.Empty](w, "UpdateStack", operator.UpdateStackRequest{StackId: id, Name: "news", CustomJson: new(`{ "a": 1 }`)})
	if s := ask[operator.DescribeStacksResult](w, "DescribeStacks", nil).Stacks; len(s) != 2 || s[0].Name != "news" || s[0].CustomJson != `{ "a": 1 }` {
		t.Errorf("the stacks are %+v", s)
	}
	layer := ask[operator.CreateLayerResult](w, "CreateLayer", operator.CreateLayerRequest{StackId: id, Type: "custom", LayerSpec: operator.LayerSpec{Shortname: "app"}}).LayerId
	ask[operator.Empty](w, "UpdateLayer", operator.UpdateLayerRequest{LayerId: layer, LayerSpec: operator.LayerSpec{Name: "App servers"}})
	if l := ask[operator.DescribeLayersResult](w, "DescribeLayers", operator.DescribeLayersRequest{LayerIds: []string{layer}}).Layers[0]; l.Name != "App servers" || l.Shortname != "app" {
		t.Errorf("the layer is %+v", l)
	}
	w.refused(w.call("DeleteStack", operator.DeleteStackRequest{StackId: id}), "still has the layer app")
	ask[operator.Empty](w, "DeleteLayer", operator.DeleteLayerRequest{LayerId: layer})
	ask[operator.Empty](w, "DeleteStack", operator.DeleteStackRequest{StackId: id})
	w.refused(w.call("DescribeStacks", operator.DescribeStacksRequest{StackIds: []string{id}}), "Unable to find stack with ID "+id)
}

func TestWhatIsNotSupportedSaysSo(t *testing.T) {
	w := newWorld(t)
	w.refused(w.call("RegisterVolume", nil), "does not support POST /v1/RegisterVolume")
	w.refused(w.call("CreateStack", json.RawMessage(`{"Name": "a", "Colour": "v"}`)), "does not support the field")
	w.refused(w.call("CreateStack", json.RawMessage(`{"Name": 1}`)), "Name cannot be a JSON number")
	w.refused(w.call("CreateDeployment", operator.CreateDeploymentRequest{StackId: w.stackID, Command: operator.DeploymentCommand{Name: "dance"}}), "is not supported")
	w.refused(w.api.Serve(t.Context(), api.Request{Method: http.MethodPost, Path: "/v1/DescribeStacks"}), "not signed by an operator")
}

func TestInstancesArePagedInOrderOfHostname(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"e", "b", "D", "a", "c"} {
		w.joined(name)
	}
	var pages [][]string
	for r := (operator.DescribeInstancesRequest{StackId: w.stackID, Page: operator.Page{MaxResults: 2}}); pages == nil || r.NextToken != ""; {
		result := ask[operator.DescribeInstancesResult](w, "DescribeInstances", r)
		var names []string
		for _, i := range result.Instances {
			names = append(names, i.Hostname)
		}
		pages, r.NextToken = append(pages, names), result.NextToken
	}
	if got := fmt.Sprint(pages); got != "[[a b] [c D] [e]]" {
		t.Errorf("the pages are %s", got)
	}
}
