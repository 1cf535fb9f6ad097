package engine

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// downloads serves "new" at /data, half an answer at /cut, and nothing else. It counts whole downloads.
func downloads(t *testing.T) (url string, sent *atomic.Int32) {
	t.Helper()
	sent = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/cut":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		case r.URL.Path != "/data":
			http.NotFound(w, r)
		case r.Header.Get("If-None-Match") == `"1"`:
			w.WriteHeader(http.StatusNotModified)
		default:
			sent.Add(1)
			w.Header().Set("ETag", `"1"`)
			fmt.Fprint(w, "new")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, sent
}

func TestRemoteFileDownloadsOnlyWhenItMust(t *testing.T) {
	url, sent := downloads(t)
	f := newFixture(t, fmt.Sprintf("remote_file('OUT/a') { source '%s/gone', '%[1]s/data'; verify 'grep -q new %%{path}' }", url))
	f.succeed()
	if changed := f.succeed().Report.Changed; len(changed) != 0 || sent.Load() != 1 {
		t.Errorf("got %d downloads, and the changes %v", sent.Load(), changed)
	}
	f.write("out/a", "edited")
	f.succeed()
	f.wantFile("out/a", "new")
	f.recipe(fmt.Sprintf("remote_file('OUT/a') { source '%s/gone'; checksum '%x' }", url, sha256.Sum256([]byte("new"))))
	f.succeed()
}

func TestBadDownloadLeavesThingsAsTheyWere(t *testing.T) {
	url, _ := downloads(t)
	url = strings.Replace(url, "://", "://me:hunter2@", 1)
	for properties, want := range map[string]string{
		"remote_file(path) { source 'URL/data?key=hunter2'; checksum '0' * 64 }": "refused",
		"remote_file(path) { source 'URL/gone?key=hunter2' }":                    "404",
		"remote_file(path) { source 'URL/cut' }":                                 "unexpected EOF",
		"remote_file(path) { source 'http://me:hunter2@a:b/' }":                  "malformed",
		"remote_file(path) { source 'file://OUT/absent' }":                       "no such file",
		"cookbook_file(path) { source 'absent' }":                                "absent",
		"remote_directory(path) { source 'absent' }":                             "absent",
		"http_request('URL/gone') { url name }":                                  "404",
		"git(path + '.git') { repository 'URL/gone' }":                           "git ls-remote",
	} {
		for _, dialect := range []int{11, 12} {
			f := newFixture(t, "Chef::Config[:http_retry_delay] = 0; %w[OUT/old OUT/absent].each { |path| "+strings.ReplaceAll(properties, "URL", url)+".ignore_failure(true) }")
			f.Dialect = dialect
			f.write("out/old", "old")
			report, err := json.Marshal(f.succeed().Report)
			f.wantLog(want)
			f.wantFile("out/old", "old")
			if entries, _ := os.ReadDir(f.path("out")); len(entries) != 2 {
				t.Errorf("%s left %v", properties, entries)
			}
			if shown := f.log.String() + string(report); err != nil || strings.Contains(shown, "hunter2") {
				t.Errorf("%s shows its secret (%v):\n%s", properties, err, shown)
			}
		}
	}
}

func TestRemoteDirectoryOverlaysAndPurges(t *testing.T) {
	f := newFixture(t, "remote_directory('OUT/site') { purge true }")
	f.CookbookPaths = append(f.CookbookPaths, f.path("own"))
	f.write("cookbooks/t/files/default/site/a", "under")
	f.write("cookbooks/t/files/default/site/deep/b", "b")
	f.write("own/t/files/default/site/a", "over")
	f.write("out/site/deep/stale/c", "c")
	f.write("out/outside/d", "d")
	if err := os.Symlink(f.path("out/outside"), f.path("out/site/link")); err != nil {
		t.Fatal(err)
	}
	f.succeed()
	f.wantFile("out/site/a", "over")
	f.wantFile("out/site/deep/b", "b")
	f.wantFile("out/outside/d", "d")
	f.wantLog("purge " + f.path("out/site/deep/stale"))
	f.wantLog("purge " + f.path("out/site/link"))
	if changed := f.succeed().Report.Changed; len(changed) != 0 {
		t.Errorf("the second run changed %v", changed)
	}
}

func TestInterpreters(t *testing.T) {
	f := newFixture(t, `sh('a') { code 'printf sh >OUT/a' }; perl('b') { code 'open F, ">OUT/b"; print F "perl"' }
		file('OUT/c') { content node[:languages][:ruby][:version] == RUBY_VERSION ? 'same' : 'other' }`)
	f.succeed()
	f.wantFile("out/a", "sh")
	f.wantFile("out/b", "perl")
	f.wantFile("out/c", "same")
}
