package sweep

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/functions/api"
	"muster/shared/installation"
	"muster/shared/local"
	"muster/shared/records"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build puts the least program that passes for an agent into a folder, and returns its digest.
func build(t *testing.T, folder, version string) string {
	source, path := t.TempDir(), filepath.Join(folder, installation.AgentFile("amd64"))
	must(t, os.WriteFile(filepath.Join(source, "go.mod"), []byte("module example/muster-agent\n"), 0o644))
	must(t, os.WriteFile(filepath.Join(source, "main.go"), []byte("package main\nvar version string\nfunc main() { println(version) }\n"), 0o644))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w -X main.version="+version, "-o", path)
	cmd.Dir, cmd.Env = source, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH=amd64")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	data, err := os.ReadFile(path)
	must(t, err)
	return records.Digest(data)
}

func TestEveryReleaseIsKeptAndTheLastPublishedIsCurrent(t *testing.T) {
	store, err := local.OpenStore(filepath.Join(t.TempDir(), "db"), nil)
	must(t, err)
	defer store.Close()
	blobs, err := local.OpenBlobs(t.TempDir(), nil, time.Now)
	must(t, err)
	db := records.DB{Store: store, Blobs: blobs}
	leads := func(file, digest string) {
		t.Helper()
		r := api.Handler{DB: db}.Serve(t.Context(), api.Request{Method: http.MethodGet, Path: "/install/" + file})
		if digest == "" && r.Status != http.StatusNotFound || digest != "" && (r.Status != http.StatusFound || !strings.Contains(r.Headers["Location"], digest)) {
			t.Errorf("%s: got %d to %q, want %q", file, r.Status, r.Headers["Location"], digest)
		}
	}
	leads("muster-agent-linux-amd64", "")

	one, two := t.TempDir(), t.TempDir()
	digests := map[string]string{one: build(t, one, "v1"), two: build(t, two, "v2")}
	for n, folder := range []string{one, one, two, one} {
		agents, err := AgentsIn(folder)
		must(t, err)
		must(t, agents.Publish(t.Context(), db, time.Unix(int64(n), 0)))
		leads("muster-agent-linux-amd64", digests[folder])
	}
	leads(digests[two], digests[two])
	leads("muster-agent-linux-arm64", "")
	leads("../muster.db", "")
	releases, _, err := db.Releases(t.Context(), records.Page{})
	if err != nil || len(releases) != 2 || releases[0].Version != "v1" || releases[0].PublishedAt.Unix() != 0 || releases[1].SHA256["amd64"] != digests[two] {
		t.Errorf("got %+v (%v)", releases, err)
	}
}

func TestAFolderWithoutProperAgentsIsRefused(t *testing.T) {
	folder := t.TempDir()
	refused := func(want string) {
		t.Helper()
		if _, err := AgentsIn(folder); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("has no muster-agent-linux-amd64 or -arm64")
	build(t, folder, "v1")
	arm := filepath.Join(folder, installation.AgentFile("arm64"))
	must(t, os.Symlink(installation.AgentFile("amd64"), arm))
	refused("a second agent for amd64")
	must(t, os.Remove(arm))
	must(t, os.WriteFile(arm, []byte("#!/bin/sh\n"), 0o755))
	refused("not a build of muster-agent")
}
