package command

import (
	"os/exec"
	"strings"
	"testing"
)

func TestATagOutranksABranchOfItsName(t *testing.T) {
	dir := t.TempDir()
	git := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...).Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return strings.TrimSpace(string(out))
	}
	git("init", "--initial-branch", "v2")
	git("commit", "--allow-empty", "--message", "tagged")
	tagged := git("rev-parse", "HEAD")
	git("tag", "--message", "v2", "v2")
	git("commit", "--allow-empty", "--message", "later")
	later := git("rev-parse", "HEAD")
	for revision, want := range map[string]string{"v2": tagged, "refs/tags/v2": tagged, "refs/heads/v2": later, "HEAD": later, "v3": ""} {
		if got := lookUp(t.Context(), dir, revision); got != want {
			t.Errorf("%s is %q, want %q", revision, got, want)
		}
	}
}
