package cookbooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// clone uses the user's own git, so that their keys, credential helpers and proxies apply.
func (s Source) clone(ctx context.Context, into string) error {
	location, revision, _ := strings.Cut(string(s), "#")
	if _, err := exec.LookPath("git"); err != nil {
		return fmt.Errorf("fetching %s needs git; install the package git", s)
	}
	if strings.HasPrefix(revision, "-") {
		return fmt.Errorf("%s does not end in a branch, tag or commit", s)
	}
	if err := os.Mkdir(into, 0o700); err != nil {
		return err
	}
	git := func(args ...string) error {
		// The archive must not depend on whose machine made it.
		cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.autocrlf=false", "-c", "core.eol=lf"}, args...)...)
		cmd.Dir = into
		for _, variable := range os.Environ() {
			// Inside a hook, these would turn git on the user's own repository.
			if name, _, _ := strings.Cut(variable, "="); name != "GIT_DIR" && name != "GIT_WORK_TREE" && name != "GIT_INDEX_FILE" {
				cmd.Env = append(cmd.Env, variable)
			}
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			said, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n\n")
			return errors.New(cmp.Or(strings.ReplaceAll(WithoutCredentials(said), "\n", "; "), err.Error()))
		}
		return nil
	}
	steps := [][]string{{"checkout", "--quiet", "--detach", "FETCH_HEAD"}, {"submodule", "--quiet", "update", "--init", "--recursive"}}
	err := cmp.Or(git("init", "--quiet"), git("remote", "add", "origin", "--", location))
	if err == nil && git("fetch", "--quiet", "--depth", "1", "origin", cmp.Or(revision, "HEAD")) != nil {
		// An abbreviated commit, or a server without shallow fetches, takes the whole history.
		err = git("fetch", "--quiet", "--tags", "--update-head-ok", "origin", "+refs/heads/*:refs/heads/*", "HEAD:refs/remotes/origin/HEAD")
		steps[0][3] = cmp.Or(revision, "origin/HEAD")
		if err == nil && git("rev-parse", "--verify", steps[0][3]+"^{commit}") != nil {
			err = errors.New("it has no such branch, tag or commit")
		}
		steps[0] = append(steps[0], "--force")
	}
	for _, step := range steps {
		if err == nil {
			err = git(step...)
		}
	}
	if err != nil {
		return fmt.Errorf("fetching %s with git: %w", s, err)
	}
	return nil
}
