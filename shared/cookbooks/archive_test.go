package cookbooks

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/shared/protocol"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// folder writes files. Content that begins with "-> " makes a link.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, link := strings.CutPrefix(content, "-> "); link {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return dir
}

func pack(t *testing.T, dir string) []byte {
	t.Helper()
	archive, err := Pack(t.Context(), Source(dir))
	must(t, err)
	return archive
}

func index(t *testing.T, files map[string]string) *Index {
	t.Helper()
	x, err := Read(bytes.NewReader(pack(t, folder(t, files))))
	must(t, err)
	return x
}

func TestOnlyContentAndTheExecutableBitChangeTheArchive(t *testing.T) {
	first := pack(t, folder(t, map[string]string{"shop/metadata.rb": "name 'shop'", "shop/files/run": "x"}))
	dir := folder(t, map[string]string{
		"metadata.rb": "name 'shop'", "files/run": "x", ".git/HEAD": "", ".kitchen.yml": "", "files/._run": "", "files/.DS_Store": "",
	})
	run := filepath.Join(dir, "files/run")
	must(t, os.Chtimes(run, time.Unix(1, 0), time.Unix(1, 0)))
	must(t, os.Chmod(run, 0o600))
	if !bytes.Equal(first, pack(t, dir)) {
		t.Error("a lone cookbook with litter, another mode and another time packs differently")
	}
	must(t, os.Chmod(run, 0o700))
	if bytes.Equal(first, pack(t, dir)) {
		t.Error("the executable bit is lost")
	}
}

func TestIndexSurvivesJSON(t *testing.T) {
	x := index(t, map[string]string{
		"shop-1.2/metadata.rb": "name 'shop'\nversion '1.2'\ndepends 'old'", "shop-1.2/recipes/web.rb": "",
		"shop-1.2/recipes/www.rb": "-> web.rb", "shop-1.2/files/default/.bashrc": "", "old/recipes/default.rb": "", "docs/a.md": "",
	})
	text, err := json.Marshal(x)
	must(t, err)
	var got Index
	must(t, json.Unmarshal(text, &got))
	want := Index{Format: 1, Files: 5, Cookbooks: map[string]*Cookbook{
		"old":  {Version: "0.0.0", Recipes: []string{"default"}},
		"shop": {Version: "1.2", Recipes: []string{"web", "www"}, Depends: []Dependency{{Name: "old", File: "shop/metadata.rb", Line: 3}}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPackRefuses(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"outside the cookbooks' folder": {"a/metadata.rb": "", "a/files/up": "-> ../../.."},
		"leads nowhere":                 {"a/metadata.rb": "", "a/files/gone": "-> nothing"},
		"a folder that holds it":        {"a/metadata.rb": "", "a/files/loop": "-> .."},
		`both the cookbook "a"`:         {"a/metadata.rb": "", "b/metadata.rb": "name 'a'"},
		"cannot be a cookbook's name":   {"a/metadata.rb": "name '../a'"},
		"holds no cookbook":             {"README.md": ""},
	} {
		_, err := Pack(t.Context(), Source(folder(t, files)))
		wantError(t, err, want)
	}
}

func TestReadRefuses(t *testing.T) {
	file := func(name string) tar.Header { return tar.Header{Name: name, Typeflag: tar.TypeReg} }
	link := func(name, to string) tar.Header {
		return tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: to}
	}
	for _, c := range []struct {
		want    string
		entries []tar.Header
	}{
		{"leaves the cookbooks' folder", []tar.Header{file("a/../../x")}},
		{"leaves the cookbooks' folder", []tar.Header{file("/a/x")}},
		{"leaves the cookbooks' folder", []tar.Header{link("a/x", "/etc")}},
		{"leaves the cookbooks' folder", []tar.Header{link("a/top", ".."), link("a/out", "top/..")}},
		{"in a circle", []tar.Header{link("a/x", "y"), link("a/y", "x")}},
		{"which is not a folder", []tar.Header{link("a/x", "."), file("a/x/y")}},
		{"twice", []tar.Header{file("a/x/y"), link("a/x", ".")}},
		{"at the top", []tar.Header{file("x")}},
		{"not a file, folder or symbolic link", []tar.Header{{Name: "a/x", Typeflag: tar.TypeFifo}}},
		{"unpack to over the limit", []tar.Header{{Name: "a/x", Typeflag: tar.TypeReg, Size: protocol.MaxCookbookUnpackedBytes + 1}}},
		{"holds no cookbook", nil},
	} {
		var archive bytes.Buffer
		zipper := gzip.NewWriter(&archive)
		entries := tar.NewWriter(zipper)
		for _, header := range c.entries {
			must(t, entries.WriteHeader(&header))
		}
		must(t, zipper.Close())
		_, err := Read(&archive)
		wantError(t, err, c.want)
	}
	whole := pack(t, folder(t, map[string]string{"a/metadata.rb": ""}))
	_, err := Read(bytes.NewReader(whole[:len(whole)-4]))
	wantError(t, err, "not a whole gzipped tar")
}
