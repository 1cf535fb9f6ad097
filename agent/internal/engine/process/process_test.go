package process

import (
	"os"
	"strings"
	"testing"
)

func TestAnotherUserInheritsAFolderThatTheyCannotEnter(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a command as another user")
	}
	parent := Self()
	parent.Dir = t.TempDir()
	if err := os.Chmod(parent.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(parent.Dir)
	var output strings.Builder
	status, err := parent.Run(t.Context(), []string{"id", "-un"}, Settings{User: "nobody"}, &output)
	if err != nil || status != 0 || output.String() != "nobody\n" {
		t.Errorf("got %q, status %d, %v", &output, status, err)
	}
}
