package provider

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// debianPackages uses dpkg for files and apt for names.
type debianPackages struct {
	hostTools
	set *packageSet
}

func newDebianPackages(h hostTools, p *packageSet) (packageManager, error) {
	return debianPackages{h.with("DEBIAN_FRONTEND", "noninteractive"), p}, p.refuse(map[string]bool{
		"arch": len(p.Arch) > 0, "flush_cache": len(p.FlushCache) > 0, "default_release": p.DefaultRelease != "" && p.Manager == "dpkg",
	})
}

func (d debianPackages) identify(file string) (name, version string, err error) {
	shown, err := d.read("dpkg-deb", "--show", "--showformat", "${Package} ${Version}", file)
	name, version, _ = strings.Cut(strings.TrimSpace(shown), " ")
	return name, version, err
}

func (d debianPackages) look(item *packageItem) error {
	if name, version, pinned := strings.Cut(item.name, "="); pinned {
		item.name, item.want = name, version
	}
	entries, err := installedDebs()
	if entry := entries[item.name]; entry.installed() {
		item.have = entry.version
	} else {
		item.leftovers = entry.state != "" && entry.state != "not-installed"
	}
	return err
}

func (debianPackages) satisfied(item packageItem) bool {
	matches, _ := path.Match(item.want, item.have)
	return matches
}

func (d debianPackages) release() []string {
	return flagIf(d.set.DefaultRelease != "", "-o", "APT::Default-Release="+d.set.DefaultRelease)
}

// targetRelease is the part of the options that decides the candidate.
func (d debianPackages) targetRelease() []string {
	for i, option := range d.set.Options {
		if (option == "-t" || option == "--target-release") && i+1 < len(d.set.Options) {
			return []string{"-t", d.set.Options[i+1]}
		} else if strings.HasPrefix(option, "--target-release=") {
			return []string{option}
		}
	}
	return d.release()
}

func (d debianPackages) aptCache(verb, name string) (string, error) {
	// Otherwise a name that apt does not know is tried as a regular expression.
	return d.read(slices.Concat([]string{"apt-cache", "-o", "APT::Cmd::Pattern-Only=true"}, d.targetRelease(), []string{verb, name})...)
}

func (d debianPackages) candidate(name string) (string, error) {
	policy, err := d.aptCache("policy", name)
	_, rest, _ := strings.Cut(policy, "Candidate: ")
	version, _, _ := strings.Cut(rest, "\n")
	return strings.TrimPrefix(version, "(none)"), err
}

func (d debianPackages) offer(item *packageItem) (news bool, err error) {
	if item.want, err = d.candidate(item.name); err != nil || item.want != "" || item.have != "" {
		return item.want != "" && item.want != item.have, err
	}
	providers, err := d.providers(item.name)
	switch {
	case err != nil:
		return false, err
	case len(providers) > 1:
		return false, fmt.Errorf("%s is a virtual package: name one of %s", item.name, strings.Join(providers, ", "))
	case len(providers) == 0 && d.WhyRun: // an earlier resource may have added its repository
		return true, nil
	case len(providers) == 0:
		return false, fmt.Errorf("apt has no package %s: check the name, or refresh the lists with apt_update", item.name)
	}
	item.name = providers[0]
	if err := d.look(item); err != nil || item.have != "" && d.Action == "install" {
		return false, err
	}
	item.want, err = d.candidate(item.name)
	return item.want != item.have, err
}

// providers lists the packages that provide a virtual one. If one is installed, it is the only choice.
func (d debianPackages) providers(name string) ([]string, error) {
	shown, err := d.aptCache("showpkg", name)
	entries, readErr := installedDebs()
	_, listing, _ := strings.Cut(shown, "Reverse Provides:")
	var names []string
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) > 0 {
			if entries[fields[0]].installed() {
				return fields[:1], nil
			}
			names = append(names, fields[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names), errors.Join(err, readErr)
}

func (debianPackages) locked(name string) (bool, error) {
	entries, err := installedDebs()
	return entries[name].selection == "hold", err
}

func (d debianPackages) plan(items []packageItem, steps []Step) ([]Step, error) {
	if d.Action == "reconfig" && (d.set.Answers == nil || d.answersAreRecorded()) {
		return nil, nil
	}
	steps = appliedBy(steps, func() error {
		if err := d.run(d.command(items)...); err != nil || d.set.Answers == nil {
			return err
		}
		return d.recordAnswers()
	})
	if d.set.Answers == nil {
		return steps, nil
	}
	quiet := d.hostTools
	quiet.Sensitive = true // answers are often passwords, and debconf quotes a line that it dislikes
	preseed := Step{Says: "give debconf the answers of the response_file", Apply: func() error {
		if err := quiet.feed(*d.set.Answers, "debconf-set-selections"); err != nil {
			return fmt.Errorf("giving the response_file to debconf-set-selections: %w", err)
		}
		return nil
	}}
	return append([]Step{preseed}, steps...), nil
}

func (d debianPackages) command(items []packageItem) []string {
	var names, versions, files []string
	for _, item := range items {
		names = append(names, item.name)
		versions = append(versions, strings.TrimSuffix(item.name+"="+item.want, "="))
		files = append(files, flagIf(item.file != "", item.file)...)
	}
	// Nobody could answer dpkg's question about a changed configuration file, so it is kept.
	apt := slices.Concat([]string{
		"apt-get", "-q", "-y", "-o", "DPkg::Lock::Timeout=300", "-o", "APT::Get::allow-downgrades=true",
		"-o", "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold",
	}, d.release(), d.set.Options)
	switch d.Action {
	case "reconfig":
		return append([]string{"dpkg-reconfigure"}, names...)
	case "lock":
		return append([]string{"apt-mark", "hold"}, names...)
	case "unlock":
		return append([]string{"apt-mark", "unhold"}, names...)
	case "remove", "purge":
		if d.set.Manager == "dpkg" {
			return slices.Concat([]string{"dpkg", "--" + d.Action}, d.set.Options, names)
		}
		return slices.Concat(apt, []string{d.Action}, names)
	}
	if len(files) == len(items) {
		return slices.Concat([]string{"dpkg", "--install", "--force-confdef", "--force-confold"}, d.set.Options, files)
	}
	for i, item := range items {
		if item.file != "" {
			versions[i] = item.file
		}
	}
	return slices.Concat(apt, []string{"install"}, versions)
}

// answersDigest is all that is kept of the answers, and tells reconfig whether they have changed.
func (d debianPackages) answersDigest() string {
	return fmt.Sprintf("sha256:%x\n", sha256.Sum256([]byte(*d.set.Answers)))
}

func (d debianPackages) answersAreRecorded() bool {
	recorded, _ := os.ReadFile(d.set.AnswersRecord)
	return string(recorded) == d.answersDigest()
}

func (d debianPackages) recordAnswers() error {
	if err := os.MkdirAll(filepath.Dir(d.set.AnswersRecord), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(d.set.AnswersRecord, []byte(d.answersDigest()), 0o600)
}
