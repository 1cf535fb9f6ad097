package operators_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"muster/functions/api"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/test/plane"
)

func TestAPlanNamesEachChangeAndIsEmptyOnceApplied(t *testing.T) {
	w := plane.NewWorld(t)
	r := w.Definition()
	r.CustomJson = `{"big": 12345678901234567890, "a": {"stack": 2, "list": [1], "gone": {"x": 1}}}`
	r.Layers[1] = operator.LayerSpec{Shortname: "cache", Packages: []string{"redis"}}
	const want = "[{update stack shop [{json (order of keys) a, big big, a  false} {json.a.stack 1 2  false}]} {create layer cache [{packages  redis  false}]} {delete layer db []}]"
	if got := w.Plan(r); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	version := plane.Ask[operator.ApplyStackResult](w, "ApplyStack", r).Version
	if got := w.Plan(r); got != "[]" {
		t.Errorf("the second plan is %s", got)
	}
	r.IfVersion = &version
	w.Refused(w.Call("ApplyStack", r), "has changed since the plan")
}

func TestABadDefinitionIsRefusedByNameAndChangesNothing(t *testing.T) {
	w := plane.NewWorld(t)
	w.Joined("web1").Work().Assign("web")
	for want, spoil := range map[string]func(*operator.ApplyStackRequest){
		"shop::wbe":                func(r *operator.ApplyStackRequest) { r.Layers[0].CustomRecipes.Shutdown = []string{"shop::wbe"} },
		"nginx":                    func(r *operator.ApplyStackRequest) { r.CookbooksSha256 = w.Upload("name 'shop'\ndepends 'nginx'") },
		"as the stack has none":    func(r *operator.ApplyStackRequest) { r.CookbooksSha256 = "" },
		"web1 is assigned to it":   func(r *operator.ApplyStackRequest) { r.Layers = r.Layers[1:] },
		"two layers":               func(r *operator.ApplyStackRequest) { r.Layers[1].Shortname = "web" },
		"not valid JSON at line 2": func(r *operator.ApplyStackRequest) { r.CustomJson = "{\n,}" },
		"must be one JSON object":  func(r *operator.ApplyStackRequest) { r.CustomJson = "[]" },
		"not a package's name":     func(r *operator.ApplyStackRequest) { r.Layers[0].Packages = []string{"--force"} },
		"at least three times":     func(r *operator.ApplyStackRequest) { r.Settings.HeartbeatSeconds = 200 },
		"core setup has no step":   func(r *operator.ApplyStackRequest) { r.Settings.Core = map[string]bool{"host": true} },
		"use 18, 12 or 11.10": func(r *operator.ApplyStackRequest) {
			r.ConfigurationManager = &operator.ConfigurationManager{Version: "11.1"}
		},
	} {
		r := w.Definition()
		r.Settings.RunTimeoutSeconds = 5
		spoil(&r)
		w.Refused(w.Call("ApplyStack", r), want)
	}
	if got := w.Plan(w.Definition()); got != "[]" {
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
	w := plane.NewWorld(t)
	a := w.Joined("db1").Work()
	w.API.DB.Store = &afterList{w.DB.Store, func() { a.Assign("db") }}
	w.Refused(w.Call("DeleteLayer", operator.DeleteLayerRequest{LayerId: w.Layers["db"]}), "db1 is assigned to it")
	w.Joined("db2").Work().Assign("db") // the fence is lifted
}

func TestStacksAndLayersByOpsWorksOperations(t *testing.T) {
	w := plane.NewWorld(t)
	w.Refused(w.Call("CreateStack", operator.CreateStackRequest{Name: "SHOP"}), "already a stack named shop")
	id := plane.Ask[operator.CreateStackResult](w, "CreateStack", operator.CreateStackRequest{Name: "blog"}).StackId
	plane.Ask[operator.Empty](w, "UpdateStack", operator.UpdateStackRequest{StackId: id, Name: "news", CustomJson: new(`{ "a": 1 }`)})
	if s := plane.Ask[operator.DescribeStacksResult](w, "DescribeStacks", nil).Stacks; len(s) != 2 || s[0].Name != "news" || s[0].CustomJson != `{ "a": 1 }` {
		t.Errorf("the stacks are %+v", s)
	}
	layer := plane.Ask[operator.CreateLayerResult](w, "CreateLayer", operator.CreateLayerRequest{StackId: id, Type: "custom", LayerSpec: operator.LayerSpec{Shortname: "app"}}).LayerId
	plane.Ask[operator.Empty](w, "UpdateLayer", operator.UpdateLayerRequest{LayerId: layer, LayerSpec: operator.LayerSpec{Name: "App servers"}})
	if l := plane.Ask[operator.DescribeLayersResult](w, "DescribeLayers", operator.DescribeLayersRequest{LayerIds: []string{layer}}).Layers[0]; l.Name != "App servers" || l.Shortname != "app" {
		t.Errorf("the layer is %+v", l)
	}
	w.Refused(w.Call("DeleteStack", operator.DeleteStackRequest{StackId: id}), "still has the layer app")
	plane.Ask[operator.Empty](w, "DeleteLayer", operator.DeleteLayerRequest{LayerId: layer})
	plane.Ask[operator.Empty](w, "DeleteStack", operator.DeleteStackRequest{StackId: id})
	w.Refused(w.Call("DescribeStacks", operator.DescribeStacksRequest{StackIds: []string{id}}), "Unable to find stack with ID "+id)
}

func TestWhatIsNotSupportedSaysSo(t *testing.T) {
	w := plane.NewWorld(t)
	w.Refused(w.Call("RegisterEcsCluster", nil), "does not support POST /v1/RegisterEcsCluster")
	w.Refused(w.Call("CreateStack", json.RawMessage(`{"Name": "a", "Colour": "v"}`)), "does not support the field")
	w.Refused(w.Call("CreateStack", json.RawMessage(`{"Name": 1}`)), "Name cannot be a JSON number")
	w.Refused(w.Call("CreateDeployment", operator.CreateDeploymentRequest{StackId: w.StackID, Command: operator.DeploymentCommand{Name: "dance"}}), "is not supported")
	w.Refused(w.API.Serve(t.Context(), api.Request{Method: http.MethodPost, Path: "/v1/DescribeStacks"}), "not signed by an operator")
}

func TestInstancesArePagedInOrderOfHostname(t *testing.T) {
	w := plane.NewWorld(t)
	for _, name := range []string{"e", "b", "D", "a", "c"} {
		w.Joined(name)
	}
	var pages [][]string
	for r := (operator.DescribeInstancesRequest{StackId: w.StackID, Page: operator.Page{MaxResults: 2}}); pages == nil || r.NextToken != ""; {
		result := plane.Ask[operator.DescribeInstancesResult](w, "DescribeInstances", r)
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
