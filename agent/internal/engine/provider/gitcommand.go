package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"muster/agent/internal/engine/process"
)

var commitID = regexp.MustCompile(`(?m)^[0-9a-f]{40}(?:[0-9a-f]{24})?$`)

// GitRevision returns the commit that a git resource with these properties would check out.
func GitRevision(ctx context.Context, properties json.RawMessage, r Request) (string, error) {
	var g git
	if err := json.Unmarshal(properties, &g); err != nil {
		return "", err
	}
	commit, _, err := g.resolve(ctx, r)
	return commit, err
}

// resolve asks the repository for the commit, and for the name by which to fetch it. A tag outranks a branch.
func (g *git) resolve(ctx context.Context, r Request) (commit, ref string, err error) {
	if g.Repository == "" {
		return "", "", errors.New("the property repository is missing: give the URL to clone")
	}
	name := cmp.Or(g.Revision, "HEAD")
	if commitID.FindString(name) == name {
		return name, name, nil
	}
	listing, err := g.run(ctx, r, "/", "ls-remote", "--", g.Repository, name, name+"^{}")
	if err != nil {
		return "", "", err
	}
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		if id, ref, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			commits[ref] = id
		}
	}
	for _, ref := range []string{name, "refs/tags/" + name, "refs/heads/" + name, "refs/" + name} {
		if commit := cmp.Or(commits[ref+"^{}"], commits[ref]); commit != "" {
			return commit, ref, nil
		}
	}
	return "", "", fmt.Errorf("%s has no revision %q: name a branch (without origin/), a tag or a whole commit id", hideSecrets(g.Repository), name)
}

// run returns all that git printed. None of it goes to the log, since it may quote a URL with credentials.
func (g *git) run(ctx context.Context, r Request, dir string, arguments ...string) (string, error) {
	settings, err := g.settings(dir)
	if err != nil {
		return "", err
	}
	config, err := g.trustRootsRepository()
	if err != nil {
		return "", err
	} else if config != "" {
		defer os.Remove(config)
		settings.Environment["GIT_CONFIG_SYSTEM"] = new(process.Bytes(config))
	}
	var output bytes.Buffer
	status, err := r.Parent.Run(ctx, append([]string{"git"}, arguments...), settings, &output)
	if err != nil || status == 0 {
		return output.String(), err
	}
	var last tail
	if !r.Sensitive {
		_, _ = last.Write([]byte(hideSecrets(output.String())))
	}
	return "", fmt.Errorf("git %s: %w %d%s", arguments[0], ErrExitStatus, status, last.quote())
}

// trustRootsRepository lets another user clone a local repository that root owns, as git did before 2022, and as AWS's
// recipes do with an app's archive. It returns a file to take the place of git's system configuration, if one is needed.
// A setting on the command line would not reach the git that serves the clone.
func (g *git) trustRootsRepository() (config string, err error) {
	path := filepath.Clean(strings.TrimPrefix(g.Repository, "file://"))
	var owner syscall.Stat_t
	rootOwns := filepath.IsAbs(path) && syscall.Stat(path, &owner) == nil && owner.Uid == 0
	if uid, _ := g.User.UID(0); uid == 0 || !rootOwns {
		return "", nil
	}
	file, err := os.CreateTemp("", "muster-gitconfig")
	if err != nil {
		return "", err
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	_, err = fmt.Fprintf(file, "[include]\npath = /etc/gitconfig\n[safe]\ndirectory = \"%s\"\ndirectory = \"%[1]s/.git\"\n", quote(path))
	return file.Name(), errors.Join(err, file.Chmod(0o644), file.Close())
}

func (g *git) settings(dir string) (process.Settings, error) {
	s := process.Settings{Cwd: dir, User: g.User, Group: g.Group, Timeout: g.Timeout, Environment: map[string]*process.Bytes{}}
	set := func(name string, value process.Bytes) { s.Environment[name] = &value }
	set("GIT_TERMINAL_PROMPT", "0")
	if _, err := os.Stat(g.SSHWrapper); err != nil && strings.ContainsAny(g.SSHWrapper, ` "'\$~`) {
		set("GIT_SSH_COMMAND", process.Bytes(g.SSHWrapper)) // git gives this one to a shell
	} else if g.SSHWrapper != "" {
		set("GIT_SSH", process.Bytes(g.SSHWrapper))
	}
	uid, err := g.User.UID(-1)
	if uid >= 0 && err == nil {
		if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
			set("HOME", process.Bytes(account.HomeDir))
		}
	}
	for name, value := range g.Environment {
		s.Environment[name] = value
	}
	return s, err
}
