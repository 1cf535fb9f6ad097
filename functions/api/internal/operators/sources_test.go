package operators_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
	"muster/test/plane"
)

func TestCookbooksFromASourceStayPinnedUntilTheyAreUpdated(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	served := w.Upload("name 'shop'")
	first := served
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			http.Error(reply, "no", http.StatusUnauthorized)
			return
		}
		blob, _ := w.DB.Blobs.Open(r.Context(), records.CookbooksKey(served))
		defer blob.Close()
		_, _ = io.Copy(reply, blob)
	}))
	defer server.Close()
	source := operator.CookbooksSource{Type: "archive", Url: server.URL + "/a", Username: "me", Password: "wrong"}
	create := operator.CreateStackRequest{Name: "old", CookbooksFields: operator.CookbooksFields{UseCustomCookbooks: new(true), CustomCookbooksSource: &source}}
	w.Refused(w.Call("CreateStack", create), "401 Unauthorized")
	source.Password = "hunter2"
	id := plane.Ask[operator.CreateStackResult](w, "CreateStack", create).StackId
	described := func() operator.Stack {
		return plane.Ask[operator.DescribeStacksResult](w, "DescribeStacks", operator.DescribeStacksRequest{StackIds: []string{id}}).Stacks[0]
	}

	// A client sends back what it was shown.
	served, source = w.Upload("name 'shop'; version '2.0.0'"), described().CustomCookbooksSource
	plane.Ask[operator.Empty](w, "UpdateStack", operator.UpdateStackRequest{StackId: id, CookbooksFields: create.CookbooksFields})
	if s := described(); s.CookbooksSha256 != first || source.Password != operator.Filtered {
		t.Errorf("after an update: %+v", s)
	}
	// One that sends a single field keeps the others, the password among them.
	source = operator.CookbooksSource{Username: "you"}
	plane.Ask[operator.Empty](w, "UpdateStack", operator.UpdateStackRequest{StackId: id, CookbooksFields: create.CookbooksFields})
	update := operator.CreateDeploymentRequest{StackId: id, Command: operator.DeploymentCommand{Name: "update_custom_cookbooks"}}
	deployment := plane.Ask[operator.CreateDeploymentResult](w, "CreateDeployment", update).DeploymentId
	ended := plane.Ask[operator.DescribeDeploymentsResult](w, "DescribeDeployments", operator.DescribeDeploymentsRequest{DeploymentIds: []string{deployment}}).Deployments[0]
	if s := described(); s.CookbooksSha256 != served || ended.Status != "successful" {
		t.Errorf("after a deployment that is %s: %+v", ended.Status, s)
	}
	if a := w.Activity(id); len(a) != 4 || a[0].Summary != "updated the cookbooks from their source" || a[0].DeploymentId != deployment {
		t.Errorf("the activity is %+v", a)
	}

	second := served
	served = w.Upload("name 'shop'; depends 'nginx'")
	if w.Refused(w.Call("CreateDeployment", update), "nginx"); described().CookbooksSha256 != second {
		t.Error("cookbooks that lack a dependency were pinned")
	}
	update.StackId = w.StackID
	w.Refused(w.Call("CreateDeployment", update), "muster apply")
}

type oneDatabase struct{}

func (oneDatabase) Locate(_ context.Context, _, arn string) (string, string, int, error) {
	if !strings.HasSuffix(arn, ":shop") {
		return "", "", 0, ports.ErrNotFound
	}
	return "postgres", "shop.example.test", 5432, nil
}

func TestARegisteredDatabaseReachesOnlyAssignedHosts(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	w.API.Databases = oneDatabase{}
	const arn = "arn:aws:rds:eu-west-1:123456789012:db:shop"
	login := operator.UpdateRdsDbInstanceRequest{RdsDbInstanceArn: arn + "2", DbUser: "app", DbPassword: "hunter2"}
	w.Refused(w.Call("RegisterRdsDbInstance", operator.RegisterRdsDbInstanceRequest{StackId: w.StackID, UpdateRdsDbInstanceRequest: login}), "RDS does not show")
	login.RdsDbInstanceArn = arn
	plane.Ask[operator.Empty](w, "RegisterRdsDbInstance", operator.RegisterRdsDbInstanceRequest{StackId: w.StackID, UpdateRdsDbInstanceRequest: login})
	plane.Ask[operator.Empty](w, "UpdateRdsDbInstance", operator.UpdateRdsDbInstanceRequest{RdsDbInstanceArn: arn, DbUser: "shop", DbPassword: operator.Filtered})
	listing := operator.DescribeRdsDbInstancesRequest{StackId: w.StackID}
	if reply := string(w.Call("DescribeRdsDbInstances", listing).Body); strings.Contains(reply, "hunter2") || !strings.Contains(reply, "shop.example.test") {
		t.Errorf("described as %s", reply)
	}

	runs := w.Joined("a").Work().Assign("web").Work().Runs
	if d := runs[1].Databases; len(runs[0].Databases) > 0 || len(d) != 1 || d[0].User != "shop" || d[0].Password != "hunter2" || d[0].Port != 5432 ||
		!slices.Contains(runs[1].Secrets, "hunter2") {
		t.Errorf("the runs had %+v and %+v", runs[0].Databases, d)
	}
	plane.Ask[operator.Empty](w, "DeregisterRdsDbInstance", operator.DeregisterRdsDbInstanceRequest{RdsDbInstanceArn: arn})
	if left := plane.Ask[operator.DescribeRdsDbInstancesResult](w, "DescribeRdsDbInstances", listing).RdsDbInstances; len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
