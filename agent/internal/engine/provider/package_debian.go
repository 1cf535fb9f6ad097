package provider

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"muster/agent/internal/packaging"
)

// debianPackages uses dpkg for files and apt for names.
type debianPackages struct {
	hostTools
	set *packageSet
}

func newDebianPackages(h hostTools, p *packageSet) (packageManager, error) {
	return debianPackages{h, p}, p.refuse(map[string]bool{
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
	if err != nil {
		return err
	}
	entry := entries[item.name]
	if entry.installed() {
		item.have = entry.version
		return nil
	}
	item.leftovers = entry.state != "" && entry.state != "not-installed"
	item.unfinished = item.leftovers && entry.state != "config-files"
	if item.file != "" || d.set.Manager != "apt" {
		return nil
	}
	switch d.Action {
	case "remove", "purge":
		if !item.leftovers {
			return d.lookForProvider(item, entries)
		}
	case "install", "upgrade":
		if item.want != "" && !d.WhyRun {
			return d.checkKnown(item.name)
		}
	}
	return nil
}

// lookForProvider replaces a virtual name with that of its only provider, for a removal.
func (d debianPackages) lookForProvider(item *packageItem, entries map[string]dpkgEntry) error {
	if strings.ContainsAny(item.name, "*?[") {
		_, _ = fmt.Fprintf(d.Output, "WARN: %s is taken as a name and not as a pattern, so nothing is removed: list the packages\n", item.name)
	}
	provided := false
	for _, entry := range entries {
		provided = provided || d.set.RemovesVirtual && entry.providesName(item.name) && (entry.installed() || d.Action == "purge")
	}
	if !provided {
		return nil
	}
	if _, version, err := d.policy(item.name); err != nil || version != "" { // a real package has the name too
		return err
	}
	providers, err := d.providers(item.name)
	if len(providers) > 1 {
		_, _ = fmt.Fprintf(d.Output, "WARN: %s is a virtual package, so nothing is removed: name one of %s\n", item.name, strings.Join(providers, ", "))
	}
	if err != nil || len(providers) != 1 {
		return err
	}
	entry := entries[providers[0]]
	item.name, item.leftovers = providers[0], entry.state == "config-files"
	if entry.installed() {
		item.have = entry.version
	}
	return nil
}

// checkKnown keeps from apt-get a name that it would read as a pattern, or with a final + or - as an order.
func (d debianPackages) checkKnown(name string) error {
	known, _, err := d.policy(name)
	if err == nil && !known {
		err = unknownToApt(name)
	}
	return err
}

func unknownToApt(name string) error {
	return fmt.Errorf("apt has no package %s: check the name, which is not a pattern, or refresh the lists with apt_update", name)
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

// aptCache returns the part of the answer that is about the very name, from its heading on. apt tries a name that it
// does not know as a pattern, and then answers about other packages.
func (d debianPackages) aptCache(verb, name string, heading *regexp.Regexp) (string, error) {
	if !d.WhyRun {
		if err := d.packaging().AwaitLists(d.ctx); err != nil {
			return "", err
		}
	}
	shown, err := d.read(slices.Concat([]string{"apt-cache", "-o", "APT::Cmd::Pattern-Only=true"}, d.targetRelease(), []string{verb, name})...)
	bare, _, _ := strings.Cut(name, ":")
	if first := heading.FindStringSubmatchIndex(shown); first != nil && shown[first[2]:first[3]] == bare {
		return shown[first[0]:], err
	}
	return "", err
}

var (
	policyHeading  = regexp.MustCompile(`(?m)^([^\s:]+)(?::\S+)?:$`)
	showpkgHeading = regexp.MustCompile(`(?m)^Package: ([^\s:]+)`)
)

// policy tells whether apt knows a name, and the version that it would install. A virtual package has none.
func (d debianPackages) policy(name string) (known bool, candidate string, err error) {
	policy, err := d.aptCache("policy", name, policyHeading)
	_, rest, _ := strings.Cut(policy, "Candidate: ")
	candidate, _, _ = strings.Cut(rest, "\n")
	return policy != "", strings.TrimPrefix(candidate, "(none)"), err
}

func (d debianPackages) offer(item *packageItem) (news bool, err error) {
	if _, item.want, err = d.policy(item.name); err != nil || item.want != "" || item.have != "" {
		return item.want != "" && item.want != item.have, err
	}
	providers, err := d.providers(item.name)
	entries, readErr := installedDebs()
	if i := slices.IndexFunc(providers, func(name string) bool { return entries[name].installed() }); i >= 0 {
		providers = providers[i : i+1]
	}
	switch {
	case err != nil || readErr != nil:
		return false, errors.Join(err, readErr)
	case len(providers) > 1:
		return false, fmt.Errorf("%s is a virtual package: name one of %s", item.name, strings.Join(providers, ", "))
	case len(providers) == 0 && d.WhyRun: // an earlier resource may have added its repository
		return true, nil
	case len(providers) == 0:
		return false, unknownToApt(item.name)
	}
	item.name = providers[0]
	if err := d.look(item); err != nil || item.have != "" && d.Action == "install" {
		return false, err
	}
	_, item.want, err = d.policy(item.name)
	return item.want != item.have, err
}

// providers lists the packages that provide a virtual one.
func (d debianPackages) providers(name string) ([]string, error) {
	shown, err := d.aptCache("showpkg", name, showpkgHeading)
	_, listing, _ := strings.Cut(shown, "Reverse Provides:")
	var names []string
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) > 0 {
			names = append(names, fields[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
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
		if err := d.transact(d.command(items)...); err != nil || d.set.Answers == nil {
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
		if _, err := quiet.consult(*d.set.Answers, "debconf-set-selections"); err != nil {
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
	apt, conflicts := packaging.Apt(), []string{"--force-confdef", "--force-confold"}
	if d.set.OverwriteConfig { // the options that keep a file would outrank this one
		conflicts = []string{"--force-confnew"}
		for i, word := range apt {
			apt[i] = strings.NewReplacer("--force-confdef", conflicts[0], "--force-confold", conflicts[0]).Replace(word)
		}
	}
	apt = slices.Concat(apt, []string{"-o", "APT::Get::allow-downgrades=true"}, d.release(), d.set.Options)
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
		return slices.Concat([]string{"dpkg", "--install"}, conflicts, d.set.Options, files)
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
