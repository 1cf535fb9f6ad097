package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Go reads the time without the C library, and no namespace covers the date, so a real clock cannot be
// changed for one process. These edits are made at compile time instead, and leave no switch in the product.
var clockEdits = []struct{ file, from, to string }{
	{"cli/internal/serve/plane.go", "return time.Now().UTC()", "return skewedNow().UTC()"},
	{"shared/client/client.go", "c.region, time.Now()", "c.region, skewedNow()"},
	{"agent/internal/client/client.go", "time.Now()", "skewedNow()"},
	{"agent/internal/client/link.go", "x509.VerifyOptions{", "x509.VerifyOptions{CurrentTime: skewedNow(), "},
}

const skewedNow = `
import ("os"; "slices"; "strings"; "time")

func skewedNow() time.Time {
	dir := os.Getenv("WORK")
	if at := slices.Index(os.Args, "--root"); at >= 0 {
		dir = os.Args[at+1]
	}
	text, _ := os.ReadFile(dir + "/clock")
	offset, _ := time.ParseDuration(strings.TrimSpace(string(text)))
	return time.Now().Add(offset)
}
`

// WithSettableClocks builds the programs with clockEdits, and returns their folder. They add the duration in the
// file named clock to the time: an agent the one in its root, and the others the one in the script's folder.
func WithSettableClocks(t *testing.T) string {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	programs, sources, replace := t.TempDir(), t.TempDir(), map[string]string{}
	overlay := func(path, text string) {
		replace[path] = filepath.Join(sources, strings.ReplaceAll(path, "/", "-"))
		must(os.WriteFile(replace[path], []byte(text), 0o644))
	}
	for _, edit := range clockEdits {
		path := filepath.Join(module, edit.file)
		text, err := os.ReadFile(path)
		must(err)
		if !strings.Contains(string(text), edit.from) {
			t.Fatalf("%s no longer has %q; tell clockEdits where it reads the clock", edit.file, edit.from)
		}
		overlay(path, strings.ReplaceAll(string(text), edit.from, edit.to))
		overlay(filepath.Join(filepath.Dir(path), "skewed.go"), "package "+filepath.Base(filepath.Dir(path))+skewedNow)
	}
	list, err := json.Marshal(map[string]any{"Replace": replace})
	must(err)
	file := filepath.Join(sources, "overlay.json")
	must(os.WriteFile(file, list, 0o644))
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-overlay", file, "-o", programs, "muster/cli/cmd/muster", "muster/agent/cmd/muster-agent")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the programs: %v\n%s", err, output)
	}
	return programs
}
