package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	nethttp "net/http"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/client"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/go-git/go-git/v5/storage/memory"

	"muster/shared/installation"
	"muster/shared/protocol"
)

var wholeCommit = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)

// Azure DevOps serves only clients that offer multi_ack. go-git leaves that out because it cannot negotiate with it,
// but a fetch into an empty repository, the only kind made here, has nothing to negotiate.
func init() { transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack} }

// go-git takes an HTTP client only for the whole program. Its own limits on redirects still apply.
func init() {
	guarded := http.NewClient(&nethttp.Client{Transport: nethttp.DefaultTransport, CheckRedirect: func(next *nethttp.Request, via []*nethttp.Request) error {
		return checkRedirect(via[0].URL.String(), next.URL.String())
	}})
	client.InstallProtocol("http", guarded)
	client.InstallProtocol("https", guarded)
}

// Resolve returns the commit that a git source's revision now names. A whole commit
// is returned as it is, without a look at the repository. No error holds a credential.
func Resolve(ctx context.Context, s Source) (commit string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("there was no answer in %s", patience))
	defer cancel()
	if commit, _, err = s.resolve(ctx); err != nil {
		return "", s.harmless(ctx, err)
	}
	return commit, nil
}

// resolve lets a tag outrank a branch, as git does.
func (s Source) resolve(ctx context.Context) (commit string, name plumbing.ReferenceName, err error) {
	if wholeCommit.MatchString(s.Revision) {
		return strings.ToLower(s.Revision), "", nil
	}
	auth, err := s.auth()
	if err != nil {
		return "", "", err
	}
	origin := git.NewRemote(memory.NewStorage(), &config.RemoteConfig{Name: "origin", URLs: []string{s.URL}})
	listed, err := origin.ListContext(ctx, &git.ListOptions{Auth: auth, PeelingOption: git.AppendPeeled})
	if err != nil {
		return "", "", err
	}
	refs := map[string]*plumbing.Reference{}
	for _, ref := range listed {
		refs[ref.Name().String()] = ref
	}
	revision := cmp.Or(s.Revision, "HEAD")
	for _, candidate := range []string{revision, "refs/tags/" + revision, "refs/heads/" + revision} {
		ref := cmp.Or(refs[candidate+"^{}"], refs[candidate])
		if ref != nil && ref.Type() == plumbing.SymbolicReference {
			candidate, ref = ref.Target().String(), refs[ref.Target().String()]
		}
		if ref != nil {
			return ref.Hash().String(), plumbing.ReferenceName(candidate), nil
		}
	}
	return "", "", fmt.Errorf("it has no branch or tag %.100q; a commit must be given whole", revision)
}

// auth never lends the server's own SSH identity to a source.
func (s Source) auth() (transport.AuthMethod, error) {
	endpoint, err := transport.NewEndpoint(s.URL)
	switch {
	case err != nil || endpoint.Protocol == "file" && !strings.HasPrefix(s.URL, "file://"):
		return nil, errors.New("this is not a git URL")
	case endpoint.Protocol == "ssh":
		return s.sshAuth(cmp.Or(endpoint.User, "git"))
	case s.Username+s.Password != "" && s.inClear():
		return nil, errInClear
	case s.Username+s.Password != "":
		return &http.BasicAuth{Username: s.Username, Password: s.Password}, nil
	}
	return nil, nil
}

var errInClear = errors.New("plain HTTP and git:// work only on loopback; use https or ssh")

// inClear tells whether the repository would be reached over a network without encryption.
func (s Source) inClear() bool {
	location, err := url.Parse(s.URL)
	if err != nil || location.Scheme != "http" && location.Scheme != "git" {
		return false
	}
	location.Scheme = "http"
	return protocol.CheckTransport(location) != nil
}

func (s Source) sshAuth(user string) (transport.AuthMethod, error) {
	keys, err := ssh.NewPublicKeys(user, []byte(protocol.TidySSHKey(s.SSHKey)), "")
	if err != nil {
		return nil, errors.New("an SSH URL needs an SSH key without a passphrase")
	}
	var files []string // none means the user's own known_hosts
	if lines := os.Getenv(installation.EnvKnownHosts); lines != "" {
		file, err := os.CreateTemp("", "muster-known-hosts-")
		if err != nil {
			return nil, err
		}
		defer os.Remove(file.Name())
		_, err = file.WriteString(lines + "\n")
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		files = append(files, file.Name())
	}
	known, err := ssh.NewKnownHostsDb(files...)
	if err != nil {
		return nil, fmt.Errorf("the server's host key cannot be checked; add it to known_hosts where `muster serve` runs, or on AWS to the property known-hosts: %w", err)
	}
	endpoint, _ := transport.NewEndpoint(s.URL) // auth has parsed it
	keys.HostKeyCallback = known.HostKeyCallback()
	keys.HostKeyAlgorithms = known.HostKeyAlgorithms(fmt.Sprintf("%s:%d", endpoint.Host, cmp.Or(endpoint.Port, 22)))
	return keys, nil
}

func (s Source) clone(ctx context.Context, into string) error {
	// Hosts will run this as root, so it must not be open to change on the way.
	if s.inClear() {
		return errInClear
	}
	commit, name, err := s.resolve(ctx)
	if err != nil {
		return err
	}
	auth, err := s.auth()
	if err != nil {
		return err
	}
	repository, err := git.PlainInit(into, false)
	if err != nil {
		return err
	}
	origin, err := repository.CreateRemote(&config.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{s.URL}})
	if err != nil {
		return err
	}
	// Only a name can be fetched alone. A commit is looked for in all branches and tags.
	options := &git.FetchOptions{Auth: auth, Tags: git.AllTags}
	if name != "" {
		options.RefSpecs, options.Depth, options.Tags = []config.RefSpec{config.RefSpec("+" + name + ":refs/fetched")}, 1, git.NoTags
	}
	if err := origin.FetchContext(ctx, options); err != nil {
		return err
	}
	tree, err := linuxWorktree(repository)
	if err != nil {
		return err
	}
	if err := tree.Checkout(&git.CheckoutOptions{Hash: plumbing.NewHash(commit), Force: true}); err != nil {
		return fmt.Errorf("checking out %s: %w", commit, err)
	}
	return s.addSubmodules(ctx, tree, auth)
}

// linuxWorktree admits names that only Windows reserves, such as aux.rb.
func linuxWorktree(repository *git.Repository) (*git.Worktree, error) {
	settings, err := repository.Config()
	if err != nil {
		return nil, err
	}
	settings.Core.ProtectNTFS = config.NewOptBool(runtime.GOOS == "windows")
	if err := repository.SetConfig(settings); err != nil {
		return nil, err
	}
	return repository.Worktree()
}

// addSubmodules takes only those on the source's own server, since they get its credentials.
func (s Source) addSubmodules(ctx context.Context, tree *git.Worktree, auth transport.AuthMethod) error {
	submodules, err := tree.Submodules()
	if err != nil {
		return err
	}
	own, _ := transport.NewEndpoint(s.URL) // auth has parsed it
	for _, submodule := range submodules {
		c := submodule.Config()
		if status, err := submodule.Status(); err != nil {
			return err
		} else if status.Expected.IsZero() { // a leftover in .gitmodules, which git ignores too
			continue
		}
		other, err := transport.NewEndpoint(c.URL)
		relative := err == nil && other.Protocol == "file" && strings.HasPrefix(c.URL, "../") // ../@host:path is SSH
		if !relative && (err != nil || other.Protocol != own.Protocol || other.Host != own.Host) {
			return fmt.Errorf("the submodule %s is on another server; publish such cookbooks with `muster apply`", c.Path)
		}
		if err := s.addSubmodule(ctx, submodule, auth); err != nil {
			return fmt.Errorf("the submodule %s: %w", c.Path, err)
		}
	}
	return nil
}

func (s Source) addSubmodule(ctx context.Context, submodule *git.Submodule, auth transport.AuthMethod) error {
	if err := submodule.Init(); err != nil {
		return err
	}
	repository, err := submodule.Repository()
	if err != nil {
		return err
	}
	tree, err := linuxWorktree(repository)
	if err != nil {
		return err
	}
	if err := submodule.UpdateContext(ctx, &git.SubmoduleUpdateOptions{Auth: auth}); err != nil {
		return err
	}
	return s.addSubmodules(ctx, tree, auth)
}
