package cookbooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Clone checks a git source out in a new folder, and returns the commit. It uses the user's own git, so that their keys, credential helpers and proxies apply.
func (s Source) Clone(ctx context.Context, into string) (commit string, err error) {
	location, revision, _ := strings.Cut(string(s), "#")
	if _, err := exec.LookPath("git"); err != nil {
		return "", fmt.Errorf("fetching %s needs git; install the package git", s)
	}
	if strings.HasPrefix(revision, "-") {
		return "", fmt.Errorf("%s does not end in a branch, tag or commit", s)
	}
	if err := os.Mkdir(into, 0o700); err != nil {
		return "", err
	}
	git := func(args ...string) error {
		_, err := runGit(ctx, into, args...)
		return err
	}
	steps := [][]string{{"checkout", "--quiet", "--detach", "FETCH_HEAD"}, {"submodule", "--quiet", "update", "--init", "--recursive"}}
	err = cmp.Or(git("init", "--quiet"), git("remote", "add", "origin", "--", location))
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
	if err == nil {
		commit, err = runGit(ctx, into, "rev-parse", "HEAD")
	}
	if err != nil {
		return "", fmt.Errorf("fetching %s with git: %w", s, err)
	}
	return commit, nil
}

// HasBranch asks the repository at a URL without a #revision.
func (s Source) HasBranch(ctx context.Context, name string) (bool, error) {
	found, err := runGit(ctx, os.TempDir(), "ls-remote", "--", string(s), "refs/heads/"+name)
	if err != nil {
		return false, fmt.Errorf("fetching %s with git: %w", s, err)
	}
	return found != "", nil
}

func runGit(ctx context.Context, dir string, args ...string) (output string, err error) {
	// The archive must not depend on whose machine made it.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.autocrlf=false", "-c", "core.eol=lf"}, args...)...)
	var complaint strings.Builder
	cmd.Dir, cmd.Stderr = dir, &complaint
	cmd.WaitDelay = time.Second // a helper of git's may outlive it
	for _, variable := range os.Environ() {
		// Inside a hook, these would turn git on the user's own repository.
		if name, _, _ := strings.Cut(variable, "="); name != "GIT_DIR" && name != "GIT_WORK_TREE" && name != "GIT_INDEX_FILE" {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	printed, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		said, _, _ := strings.Cut(strings.TrimSpace(complaint.String()), "\n\n")
		return "", errors.New(cmp.Or(strings.ReplaceAll(WithoutCredentials(said), "\n", "; "), err.Error()))
	}
	return strings.TrimSpace(string(printed)), nil
}
