package remote

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"muster/shared/cookbooks"
	"muster/test/supermarket"
)

func TestBerkshelfAddsTheCookbooksOfALock(t *testing.T) {
	dir, commits := repository(t)
	market := httptest.NewServer(supermarket.Handler(dir + "/market"))
	defer market.Close()
	files := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer files.Close()
	const prepare = `rm -rf top; mkdir -p market/apt top/own/recipes top/deep/er/helper; cd top
		printf 'name "apt"\nversion "1.0.0"\n' >../market/apt/metadata.rb; touch own/recipes/default.rb
		printf 'name "helper"\nversion File.read("/nowhere")\ndepends "apt"\n' >deep/er/helper/metadata.rb
		printf 'source "%s" # ours\ncookbook "helper", path: "deep/er/helper"\nraise "never run"\n' "$MARKET" >Berksfile
		printf 'DEPENDENCIES\n  helper\n    path: deep/er/helper\nGRAPH\n  apt (1.0.0)\n  helper (1.0.0)\n    apt (>= 0.0.0)\n' >Berksfile.lock
		edit() { ruby -pi -e "sub(%r{$1}, \"$2\")" $3; }
		`
	fromGit := `cd ../repo; echo 'name "shop"' >shop/metadata.rb; git add .; git commit -qm five; commit=$(git rev-parse HEAD); cd ../top
		edit GRAPH "  shop\n    git: file://$PWD/../repo\n    revision: $commit\n    rel: shop\nGRAPH\n  shop (0.0.0)" Berksfile.lock`
	for _, c := range []struct {
		change      string
		member, off bool
		want        string
	}{
		{want: "[apt helper own]"},
		{off: true, want: "[own]"},
		{change: "rm Berksfile", want: "[own]"},
		{change: "rm -r own; touch deep/.keep; mkdir docs", want: "[apt helper]"},
		{change: fromGit, want: "[apt helper own shop]"},
		{change: "rm Berksfile.lock", want: "a Berksfile but no Berksfile.lock"},
		{change: `echo 'cookbook "new"' >>Berksfile`, want: "Berksfile:4: Berksfile.lock is stale"},
		{change: `echo 'source ENV["OTHER"]' >>Berksfile`, want: "Berksfile:4: the control plane runs no Ruby"},
		{change: "edit deep/er/helper $PWD/../market/apt Berksfile.lock", want: "is not a folder within the source"},
		{change: "edit deep/er/helper ../.. Berksfile.lock", want: "is not a folder within the source"},
		{member: true, want: "Berksfile:1: downloading " + market.URL + "/universe: it may lead to the control plane's own"},
		{member: true, change: `edit 'path:.*' "git: file://$PWD/../repo\n    revision: ` + commits[0] + `" Berksfile.lock`, want: "repo: it may lead to the control plane's own"},
	} {
		cmd := exec.Command("sh", "-ec", prepare+c.change+"\ncd ..; tar czf top.tgz top")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "MARKET="+market.URL, "GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		archive, err := Cookbooks(t.Context(), Source{Type: "archive", URL: files.URL + "/top.tgz", Berkshelf: !c.off, ByAdmin: !c.member})
		got := fmt.Sprint(err)
		if index, err := cookbooks.Read(bytes.NewReader(archive)); err == nil {
			got = fmt.Sprint(slices.Sorted(maps.Keys(index.Cookbooks)))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestAnotherServersLockMayNotNameThisMachine(t *testing.T) {
	s := Source{URL: "https://example.test/cookbooks.git", ByAdmin: true}
	if s.allowInLock("http://localhost/universe") == nil || s.allowInLock("https://example.test/universe") != nil {
		t.Error("the guard is wrong")
	}
}

func TestALinkInACheckoutLeadsNowhereElse(t *testing.T) {
	for _, link := range []string{"Berksfile.lock", "shop", "shop/metadata.rb"} {
		dir := t.TempDir()
		cmd := exec.Command("sh", "-ec", `mkdir -p outside/shop; cd outside; touch Berksfile; echo 'name "hunter2"' >shop/metadata.rb
			printf 'DEPENDENCIES\n  shop\n    path: shop\nGRAPH\n  shop (0.0.0)\n' >Berksfile.lock
			cp -R . ../top; rm -r ../top/$0; ln -s $PWD/$0 ../top/$0`, link)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if _, err := (Source{Type: "git"}).listLocked(t.Context(), dir+"/top"); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with a link at %s, got %v", link, err)
		}
	}
}
