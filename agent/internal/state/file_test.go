package state

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoadTellsTornFromNewer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file.json")
	for text, want := range map[string]string{
		``: "damaged", `{"format":1,"da`: "damaged", `{"format":1,"data":[]}`: "damaged", `{"format":2,"data":[]}`: "has format 2",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := Load(path, new(string)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}
