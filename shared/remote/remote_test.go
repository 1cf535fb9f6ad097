package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/shared/cookbooks"
)

// repository has the cookbook shop at the tag v1, and on main a second commit that adds the submodule base. Both have
// a name that Windows reserves, and .gitmodules has a leftover entry. Pull request 1 is a third commit, and pull
// request 2 adds a pointer of Git LFS.
func repository(t *testing.T) (dir string, commits []string) {
	dir = t.TempDir()
	cmd := exec.Command("sh", "-ec", `
		git init -qb main base; mkdir base/recipes; touch base/recipes/aux.rb; git -C base add .; git -C base commit -qm base
		git init -qb main repo; cd repo; mkdir -p shop/recipes; touch shop/recipes/web.rb shop/recipes/aux.rb; git add .; git commit -qm one
		git tag -am v1 v1; git rev-parse HEAD; tar czf ../bundle shop
		git -c protocol.file.allow=always submodule -q add "file://$PWD/../base" base
		printf '[submodule "old"]\npath = old\nurl = https://example.test/old\n' >>.gitmodules; git commit -qam two; git rev-parse HEAD
		git checkout -q --detach; git commit -q --allow-empty -m three; git update-ref refs/pull/1/head HEAD; git rev-parse HEAD
		mkdir shop/files; echo 'version https://git-lfs.github.com/spec/v1' >shop/files/big.jar; git add .; git commit -qm four; git update-ref refs/pull/2/head HEAD
		git checkout -q main`)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir, strings.Fields(string(out))
}

func wantCookbooks(t *testing.T, s Source, want int) {
	t.Helper()
	archive, err := Cookbooks(t.Context(), s)
	if err != nil {
		t.Fatalf("%+v: %v", s, err)
	}
	if index, err := cookbooks.Read(bytes.NewReader(archive)); err != nil || len(index.Cookbooks) != want || index.CheckRecipe("shop::web") != nil {
		t.Errorf("%+v gave %+v, %v", s, index, err)
	}
}

func TestARevisionNamesOneCommit(t *testing.T) {
	dir, commits := repository(t)
	for revision, n := range map[string]int{"": 1, "main": 1, "v1": 0, commits[0]: 0, "refs/pull/1/head": 2} {
		s := Source{Type: "git", URL: "file://" + dir + "/repo", Revision: revision}
		if got, err := Resolve(t.Context(), s); got != commits[n] || err != nil {
			t.Errorf("%q is %s (%v), want %s", revision, got, err, commits[n])
		}
		wantCookbooks(t, s, min(n+1, 2))
	}
}

func TestArchivesTakeCredentialsThatNoErrorShows(t *testing.T) {
	dir, _ := repository(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" && !strings.HasPrefix(r.URL.Query().Get("X-Amz-Credential"), "KEY/") {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		http.FileServer(http.Dir(dir)).ServeHTTP(w, r)
	}))
	defer server.Close()
	for _, kind := range []string{"archive", "s3"} {
		wantCookbooks(t, Source{Type: kind, URL: server.URL + "/bundle", Username: "KEY", Password: "hunter2"}, 1)
	}
	for want, s := range map[string]Source{
		"404":                  {Type: "archive", URL: server.URL + "/none"},
		"not found":            {Type: "git", URL: server.URL + "/none.git"},
		"only on loopback":     {Type: "git", URL: "git://example.test/a"},
		"needs an SSH key":     {Type: "git", URL: "git@example.test:a"},
		"not a git URL":        {Type: "git", URL: dir + "/repo"},
		"big.jar is a pointer": {Type: "git", URL: "file://" + dir + "/repo", Revision: "refs/pull/2/head"},
		"no branch or tag":     {Type: "git", URL: "file://" + dir + "/repo", Revision: "nope"},
		`"svn" is not support`: {Type: "svn", URL: server.URL},
	} {
		s.Username, s.Password = "me", "hunter2"
		if strings.HasPrefix(s.URL, "file") {
			s.Username, s.Password = "", ""
		}
		if _, err := Cookbooks(t.Context(), s); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestALoginIsNeverSentInClear(t *testing.T) {
	if _, err := (Source{Type: "git", URL: "http://example.test/a.git", Password: "hunter2"}).auth(); !errors.Is(err, errInClear) {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatDemandsMultiACKIsServed(t *testing.T) {
	dir, _ := repository(t)
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodPost && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "clients must support multi-ack", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	wantCookbooks(t, Source{Type: "git", URL: server.URL + "/repo", Revision: "v1"}, 1)
}

func TestAnotherServerMayNotRedirectToThisMachine(t *testing.T) {
	var server *httptest.Server
	server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "example.com" {
			t.Errorf("the redirect to %s was followed", r.URL)
			return
		}
		http.Redirect(w, r, server.URL+r.URL.RequestURI(), http.StatusFound)
	}))
	defer server.Close()
	// Every connection goes to that server, whose certificate has the name too.
	shared := http.DefaultTransport.(*http.Transport)
	dial, config, proxy := shared.DialContext, shared.TLSClientConfig, shared.Proxy
	defer func() { shared.DialContext, shared.TLSClientConfig, shared.Proxy = dial, config, proxy }()
	shared.TLSClientConfig, shared.Proxy = server.Client().Transport.(*http.Transport).TLSClientConfig, nil
	shared.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return dial(ctx, network, server.Listener.Addr().String())
	}
	for _, kind := range []string{"git", "archive"} {
		_, err := Cookbooks(t.Context(), Source{Type: kind, URL: "https://example.com/books"})
		if err == nil || !strings.Contains(err.Error(), "redirected to the control plane's own loopback") {
			t.Errorf("%s gave %v", kind, err)
		}
	}
}
