package provider

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"muster/agent/internal/engine/process"
)

func init() { planners["git"] = func() planner { return &git{} } }

type git struct {
	Destination       string                    `json:"destination"`
	Repository        string                    `json:"repository"`
	Revision          string                    `json:"revision"`
	Remote            string                    `json:"remote"`
	AdditionalRemotes map[string]string         `json:"additional_remotes"`
	CheckoutBranch    string                    `json:"checkout_branch"`
	EnableCheckout    bool                      `json:"enable_checkout"`
	EnableSubmodules  bool                      `json:"enable_submodules"`
	Depth             int                       `json:"depth"`
	SSHWrapper        string                    `json:"ssh_wrapper"`
	User              process.Account           `json:"user"`
	Group             process.Account           `json:"group"`
	Environment       map[string]*process.Bytes `json:"environment"`
	Timeout           float64                   `json:"timeout"`
}

// clone is a git resource at work in its destination.
type clone struct {
	*git
	dir string
	// do runs git in dir.
	do func(arguments ...string) (string, error)
	// commit is the one wanted, and ref is its name in the repository.
	commit, ref string
}

func (g *git) plan(ctx context.Context, r Request) (steps []Step, err error) {
	c := clone{git: g}
	if c.dir, err = entryPath(r, g.Destination); err != nil {
		return nil, err
	}
	c.do = func(arguments ...string) (string, error) { return g.run(ctx, r, c.dir, arguments...) }
	entries, err := os.ReadDir(c.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	cloned := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".git" })
	if len(entries) == 0 || cloned && r.Action == "sync" { // as in Chef, any other folder is left alone
		if err := needParent(r, c.dir); err != nil {
			return nil, err
		}
		c.commit, c.ref, err = g.resolve(ctx, r)
		switch {
		case err != nil && r.WhyRun: // earlier resources may have been about to provide git, the user or a key
			return []Step{{Says: fmt.Sprintf("%s %s, which fails as things are: %v", r.Action, c.dir, err)}}, nil
		case err != nil:
			return nil, err
		case cloned:
			steps = c.planSync()
		default:
			says := fmt.Sprintf("clone %s into %s, at %s", hideSecrets(g.Repository), c.dir, c.commit)
			steps = []Step{{Says: says, Apply: func() error { return c.create(ctx, r) }}}
		}
	}
	if r.Action == "export" && cloned {
		return nil, fmt.Errorf("%s is a clone already, and export would delete its history; remove its .git, or use sync", c.dir)
	}
	if r.Action == "export" { // an update every time, as in Chef
		history := filepath.Join(c.dir, ".git")
		steps = append(steps, Step{Says: "remove " + history, Always: true, Apply: func() error { return os.RemoveAll(history) }})
	}
	return steps, nil
}

// create leaves no half-made clone, which a later checkout would take for a whole one.
func (c clone) create(ctx context.Context, r Request) error {
	existing, err := lookAt(c.dir)
	if err != nil {
		return err
	}
	arguments := append([]string{"clone", "--quiet", "--origin", c.Remote, "--no-single-branch"}, c.depth()...)
	if _, err := c.run(ctx, r, "/", append(arguments, "--", c.Repository, c.dir)...); err != nil {
		return err
	}
	if c.EnableCheckout {
		err = c.checkOut()
	}
	if err == nil {
		err = c.finish()
	}
	if err != nil {
		entries, _ := os.ReadDir(c.dir)
		for _, entry := range entries {
			err = errors.Join(err, os.RemoveAll(filepath.Join(c.dir, entry.Name())))
		}
		if existing == nil {
			err = errors.Join(err, os.Remove(c.dir))
		}
	}
	return err
}

var staleSubmodule = regexp.MustCompile(`(?m)^[-+]`)

func (c clone) planSync() []Step {
	head, _ := c.do("rev-parse", "--verify", "HEAD") // if the clone is broken, the update says how
	if head = commitID.FindString(head); head != c.commit {
		return []Step{{Says: fmt.Sprintf("move %s from %s to %s", c.dir, head, c.commit), Apply: c.update}}
	}
	stale := false
	if c.EnableSubmodules {
		status, err := c.do("submodule", "status", "--recursive")
		stale = err != nil || staleSubmodule.MatchString(status)
	}
	for name, address := range c.AdditionalRemotes {
		stale = stale || !c.hasRemote(name, address)
	}
	if stale {
		return []Step{{Says: "update the submodules and remotes of " + c.dir, Apply: c.finish}}
	}
	return nil
}

func (c clone) update() error {
	if err := c.setRemote(c.Remote, c.Repository); err != nil {
		return err
	}
	if _, err := c.do(slices.Concat([]string{"fetch", "--quiet", "--force", "--prune", "--tags"}, c.depth(), []string{"--", c.Remote})...); err != nil {
		return err
	}
	move := c.checkOut
	if c.CheckoutBranch != "" {
		move = c.reset
	}
	if err := move(); err != nil {
		return err
	}
	return c.finish()
}

func (c clone) reset() error { return c.moveTo("reset", "--quiet", "--hard", c.commit) }

// checkOut gives a branch its own name, and a tag or a commit none, unless the resource names the local branch.
func (c clone) checkOut() error {
	branch, isBranch := strings.CutPrefix(c.ref, "refs/heads/")
	switch {
	case c.CheckoutBranch != "":
		return c.moveTo("checkout", "--quiet", "-B", c.CheckoutBranch, c.commit)
	case c.ref == "HEAD":
		return c.reset()
	case !isBranch:
		return c.moveTo("checkout", "--quiet", "--force", "--detach", c.commit)
	}
	if err := c.moveTo("checkout", "--quiet", "--force", "-B", branch, c.commit); err != nil {
		return err
	}
	_, err := c.do("branch", "--quiet", "--set-upstream-to", c.Remote+"/"+branch)
	return err
}

// moveTo first fetches the commit if no branch has brought it, as in a shallow clone or for a pull request.
func (c clone) moveTo(command ...string) error {
	if _, err := c.do("cat-file", "-e", c.commit); err != nil {
		if _, err := c.do(slices.Concat([]string{"fetch", "--quiet"}, c.depth(), []string{"--", c.Remote, c.ref})...); err != nil {
			return err
		}
	}
	_, err := c.do(command...)
	return err
}

func (c clone) finish() error {
	for _, name := range slices.Sorted(maps.Keys(c.AdditionalRemotes)) {
		if err := c.setRemote(name, c.AdditionalRemotes[name]); err != nil {
			return err
		}
	}
	if !c.EnableSubmodules {
		return nil
	}
	if _, err := c.do("submodule", "sync", "--recursive"); err != nil {
		return err
	}
	_, err := c.do("submodule", "update", "--init", "--recursive")
	return err
}

func (c clone) hasRemote(name, address string) bool {
	present, _ := c.do("config", "--get", "remote."+name+".url")
	return strings.TrimSpace(present) == address
}

func (c clone) setRemote(name, address string) error {
	if _, err := c.do("remote", "set-url", "--", name, address); err == nil {
		return nil
	}
	_, err := c.do("remote", "add", "--", name, address)
	return err
}

func (c clone) depth() []string {
	if c.Depth <= 0 {
		return nil
	}
	return []string{"--depth", strconv.Itoa(c.Depth)}
}
