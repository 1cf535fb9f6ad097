package operators_test

import (
	"archive/tar"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"muster/shared/operator"
	"muster/test/plane"
	"muster/test/supermarket"
)

func TestManageBerkshelfAddsTheCookbooksOfTheLock(t *testing.T) {
	w, offered := plane.NewWorld(t).WithKey(), t.TempDir()
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	if err := os.CopyFS(offered, fstest.MapFS{"apt/metadata.rb": file("name 'apt'; version '1.0.0'")}); err != nil {
		t.Fatal(err)
	}
	market := httptest.NewServer(supermarket.Handler(offered))
	defer market.Close()
	repository := fstest.MapFS{"shop/metadata.rb": file("name 'shop'; depends 'apt'"), "Berksfile": file("source '" + market.URL + "'\ncookbook 'apt'\n")}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		archive := tar.NewWriter(reply)
		defer archive.Close()
		_ = archive.AddFS(repository) // the fetch fails if this does
	}))
	defer server.Close()

	create := fields{"Name": "old", "UseCustomCookbooks": true, "CustomCookbooksSource": fields{"Type": "archive", "Url": server.URL}}
	w.Refused(w.Call("CreateStack", create), "not among the cookbooks")
	create["ChefConfiguration"] = fields{"ManageBerkshelf": true}
	w.Refused(w.Call("CreateStack", create), "no Berksfile.lock")
	repository["Berksfile.lock"] = file("DEPENDENCIES\n  apt\n\nGRAPH\n  apt (1.0.0)\n")
	id := plane.Ask[operator.CreateStackResult](w, "CreateStack", create).StackId

	update := operator.CreateDeploymentRequest{StackId: id, Command: operator.DeploymentCommand{Name: "update_custom_cookbooks"}}
	plane.Ask[operator.CreateDeploymentResult](w, "CreateDeployment", update)
	giveLevel(w, ann, id, "manage")
	if r := asMember(w, ann, "CreateDeployment", update); !strings.Contains(string(r.Body), "only when an admin") {
		t.Errorf("a member's fetch from loopback gave %s", r.Body)
	}
}
