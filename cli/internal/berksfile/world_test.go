package berksfile

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/shared/cookbooks"
	"muster/shared/shelf"
	"muster/test/supermarket"
)

// world is the working folder, with a cache and a Supermarket of the folder market. MARKET is its URL.
type world struct {
	*testing.T
	market   *httptest.Server
	progress bytes.Buffer
	packed   cookbooks.Packed
}

func newWorld(t *testing.T) *world {
	dir := t.TempDir()
	t.Chdir(dir)
	w := &world{T: t}
	w.market = w.serve(supermarket.Handler(dir + "/market"))
	for name, value := range map[string]string{
		"HOME": dir, "XDG_CACHE_HOME": dir + "/cache", "MARKET": w.market.URL, "GIT_ALLOW_PROTOCOL": "file",
		"GIT_AUTHOR_NAME": "a", "GIT_AUTHOR_EMAIL": "a@example.com", "GIT_COMMITTER_NAME": "a", "GIT_COMMITTER_EMAIL": "a@example.com",
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "url.file://" + dir + "/github/.insteadOf", "GIT_CONFIG_VALUE_0": "https://github.com/",
	} {
		t.Setenv(name, value)
	}
	w.offer("apt", "1.0.0")
	w.offer("apt", "2.0.0")
	w.offer("nginx", "1.0.0", "'apt', '< 2'")
	w.offer("nginx", "2.0.0", "'apt'")
	w.offer("unused", "1.0.0")
	return w
}

func (w *world) serve(handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	return server
}

func (w *world) write(path string, lines ...string) {
	w.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		w.Fatal(err)
	}
}

func (w *world) cookbook(folder, name, version string, depends ...string) {
	lines := []string{fmt.Sprintf("name '%s'\nversion '%s'", name, version)}
	for _, arguments := range depends {
		lines = append(lines, "depends "+arguments)
	}
	w.write(folder+"/metadata.rb", lines...)
	w.write(folder + "/recipes/default.rb")
}

func (w *world) offer(name, version string, depends ...string) {
	w.cookbook("market/"+name+"-"+version, name, version, depends...)
}

func (w *world) berksfile(lines ...string) {
	w.write("Berksfile", append([]string{"source ENV['MARKET']"}, lines...)...)
}

func (w *world) sh(script string) string {
	w.Helper()
	out, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		w.Fatalf("%v\n%s", err, out)
	}
	return strings.TrimSpace(string(out))
}

// pack returns the names and versions of what is published.
func (w *world) pack(sources ...cookbooks.Source) (string, error) {
	var err error
	w.progress.Reset()
	if w.packed, err = Pack(w.Context(), &w.progress, []string{"secret"}, sources...); err != nil {
		return "", err
	}
	index, err := cookbooks.Read(bytes.NewReader(w.packed.Archive))
	if err != nil {
		return "", err
	}
	var all []string
	for _, name := range slices.Sorted(maps.Keys(index.Cookbooks)) {
		all = append(all, strings.TrimSpace(name+" "+index.Cookbooks[name].Version))
	}
	return strings.Join(all, ", "), nil
}

func (w *world) gives(source cookbooks.Source, want string, warnings ...string) {
	w.Helper()
	if got, err := w.pack(source); got != want {
		w.Fatalf("%s gives %q, not %q: %v", source, got, want, err)
	}
	if !slices.EqualFunc(w.packed.Warnings, warnings, strings.Contains) {
		w.Errorf("the warnings are %q, not %q", w.packed.Warnings, warnings)
	}
}

// refuses also looks for the password hunter2.
func (w *world) refuses(source cookbooks.Source, want string) {
	w.Helper()
	_, err := w.pack(source)
	if err == nil || !strings.Contains(err.Error(), want) || w.packed.Archive != nil || strings.Contains(err.Error()+w.progress.String(), "hunter2") {
		w.Errorf("got %v\nwant %s\nafter %s", err, want, &w.progress)
	}
}

func (w *world) lock(update shelf.Update) string {
	w.Helper()
	done, err := Lock(w.Context(), &w.progress, ".", update)
	if err != nil {
		w.Fatal(err)
	}
	return fmt.Sprint(done.Changes)
}
