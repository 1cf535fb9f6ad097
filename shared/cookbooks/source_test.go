package cookbooks

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/shared/protocol"
)

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func zipped(t *testing.T, files map[string]string) Source {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		entry, err := w.Create(name)
		must(t, err)
		_, err = entry.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	return Source(filepath.Join(folder(t, map[string]string{"shop.zip": out.String()}), "shop.zip"))
}

func TestEverySourceGivesTheSameArchive(t *testing.T) {
	dir := folder(t, map[string]string{"repo/cookbooks/shop/recipes/web.rb": "log 'a'\n", "repo/README": ""})
	want := pack(t, dir+"/repo/cookbooks")
	first := sh(t, dir, `tar cf plain.tar repo; tar czf berks.tar.gz -C repo ./cookbooks; tar czf shop.tgz -C repo/cookbooks/shop .
		cd repo; git init -q -b one; git add .; git commit -qm one; git tag v1; git rev-parse HEAD
		git checkout -qb two; echo changed > cookbooks/shop/recipes/web.rb; git commit -qam two; git checkout -q one; git clone -q . ../other`)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	git := "file://" + dir + "/repo"
	for _, source := range []Source{
		Source(dir + "/repo/cookbooks/shop"), Source(dir + "/plain.tar"), Source(dir + "/berks.tar.gz"), Source(dir + "/shop.tgz"),
		Source(server.URL + "/berks.tar.gz?signature=a"),
		Source(git + "#one"), Source(git + "#v1"), Source(git + "#" + first), Source(git + "#" + first[:8]), Source("file://" + dir + "/other"),
		zipped(t, map[string]string{`top\shop\recipes\web.rb`: "log 'a'\n"}),
		zipped(t, map[string]string{"shop/recipes/web.rb": "log 'a'\n", "__MACOSX/shop/recipes/._web.rb": "\x00", "shop/recipes/._web.rb": "\x00"}),
	} {
		if got, err := Pack(t.Context(), source); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s gave another archive (%v)", source, err)
		}
	}
	_, err := Pack(t.Context(), Source(git+"#three"))
	wantError(t, err, "no such branch, tag or commit")
	for _, location := range []string{"/none.zip?hunter2", "/none.git"} {
		_, err = Pack(t.Context(), Source(strings.Replace(server.URL, "://", "://me:hunter2@", 1)+location))
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestLaterSourcesWinFileByFile(t *testing.T) {
	got, err := Pack(t.Context(),
		Source(folder(t, map[string]string{"app/metadata.rb": "", "app/recipes/a.rb": "old", "app/recipes/b.rb": "kept", "app/files/x/y": "", "db/recipes/a.rb": ""})),
		Source(folder(t, map[string]string{"app/recipes/a.rb": "new", "app/files/x": "a file now", "db/templates/ubuntu/t.erb": ""})))
	must(t, err)
	want := pack(t, folder(t, map[string]string{
		"app/metadata.rb": "", "app/recipes/a.rb": "new", "app/recipes/b.rb": "kept", "app/files/x": "a file now", "db/recipes/a.rb": "", "db/templates/ubuntu/t.erb": "",
	}))
	if !bytes.Equal(got, want) {
		t.Error("the overlay is not as wanted")
	}
}

func TestASourceArchiveStaysInItsFolderAndItsLimits(t *testing.T) {
	recipe := tar.Header{Name: "a/recipes/b.rb", Typeflag: tar.TypeReg}
	link := func(name, to string) tar.Header {
		return tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: to}
	}
	for want, headers := range map[string][]tar.Header{
		`"../x" leaves`:                  {{Name: "a/../../x", Typeflag: tar.TypeReg}},
		`"/x" leaves`:                    {{Name: "/x", Typeflag: tar.TypeReg}},
		`"/etc", which leaves`:           {link("a/l", "/etc")},
		`"../..", which leaves`:          {link("a/l", "../..")},
		`"../y", which leaves`:           {{Name: "a/l", Typeflag: tar.TypeLink, Linkname: "../y"}},
		"a link that leaves the archive": {recipe, link("a/up", ".."), link("a/out", "up/..")},
		"escapes":                        {link("a/up", ".."), link("a/out", "up/.."), {Name: "a/out/x", Typeflag: tar.TypeReg}},
		"twice":                          {recipe, recipe},
		"not a file":                     {{Name: "a/pipe", Typeflag: tar.TypeFifo}},
		"limit of 1024 MiB":              {{Name: "a/big", Typeflag: tar.TypeReg, Size: protocol.MaxCookbookUnpackedBytes + 1}},
	} {
		var out bytes.Buffer
		w := tar.NewWriter(&out)
		for _, header := range headers {
			must(t, w.WriteHeader(&header))
		}
		_, err := Pack(t.Context(), Source(folder(t, map[string]string{"x.tar": out.String()})+"/x.tar"))
		wantError(t, err, want)
	}
	_, err := Pack(t.Context(), zipped(t, map[string]string{`..\x`: ""}))
	wantError(t, err, `"../x" leaves`)
}
