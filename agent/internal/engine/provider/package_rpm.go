package provider

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	rpmversion "github.com/knqyf263/go-rpm-version"
)

// rpmPackages asks rpm what is installed, and changes that with yum, dnf or rpm.
type rpmPackages struct {
	hostTools
	set     *packageSet
	program string
}

func newRPMPackages(h hostTools, p *packageSet) (packageManager, error) {
	m := rpmPackages{h, p, p.Manager}
	if m.program == "yum" && h.has("dnf") {
		m.program = "dnf"
	}
	m.program = cmp.Or(p.YumBinary, m.program)
	if h.Action == "reconfig" || m.program == "rpm" && strings.HasSuffix(h.Action, "lock") {
		return nil, fmt.Errorf("%w by %s", h.unsupported(), m.program)
	}
	for _, when := range p.FlushCache {
		if when != "before" && when != "after" {
			return nil, fmt.Errorf("flush_cache takes :before and :after, not %s", when)
		}
	}
	return m, p.refuse(map[string]bool{
		"overwrite_config_files": p.OverwriteConfig,
		"response_file":          p.Answers != nil, "default_release": p.DefaultRelease != "", "flush_cache": len(p.FlushCache) > 0 && m.program == "rpm",
	})
}

func (m rpmPackages) identify(file string) (name, version string, err error) {
	shown, err := m.read("rpm", "-qp", "--queryformat", rpmQueryFormat, file)
	name, version, _ = parseRPMLine(shown)
	return name, version, err
}

func (m rpmPackages) look(item *packageItem) error {
	if strings.HasPrefix(item.name, "@") {
		return fmt.Errorf("%s is a group of packages: list them, or run %s groupinstall in an execute", item.name, m.program)
	}
	installed, err := installedRPMs(m.hostTools)
	if err != nil {
		return err
	}
	versions := installed[item.name]
	// Removing a capability's provider would take away a package that the recipe never named.
	if len(versions) == 0 && item.file == "" && (m.Action == "install" || m.Action == "upgrade") {
		answer, err := m.ask("rpm", "-q", "--queryformat", rpmQueryFormat, "--whatprovides", item.name)
		if err != nil {
			return err
		}
		if first, _, _ := strings.Cut(answer.Stdout, "\n"); answer.Status == 0 {
			name, version, _ := parseRPMLine(first)
			item.name, versions = name, []string{version}
		}
	}
	for _, item.have = range versions { // kernels are installed side by side
		if m.satisfied(*item) {
			break
		}
	}
	return nil
}

// cutRelation splits ">= 1.2". A plain version has the relation "=".
func cutRelation(want string) (relation, version string) {
	version = strings.TrimLeft(want, "<=> ")
	if relation = strings.TrimSpace(strings.TrimSuffix(want, version)); relation == "" {
		relation = "="
	}
	return relation, version
}

// comparableRPMVersion leaves out of the installed version what the wanted one leaves out: the epoch, the release.
func comparableRPMVersion(have, want string) string {
	if !strings.Contains(want, ":") {
		have = have[strings.Index(have, ":")+1:]
	}
	if !strings.ContainsAny(want, "-*") {
		have, _, _ = strings.Cut(have, "-")
	}
	return have
}

func compareRPMVersions(have, want string) int {
	return rpmversion.NewVersion(comparableRPMVersion(have, want)).Compare(rpmversion.NewVersion(want))
}

func (rpmPackages) satisfied(item packageItem) bool {
	relation, want := cutRelation(item.want)
	if strings.Contains(want, "*") {
		matches, _ := path.Match(want, comparableRPMVersion(item.have, want))
		return matches
	}
	return strings.Contains(relation, []string{"<", "=", ">"}[compareRPMVersions(item.have, want)+1])
}

// offer leaves the choice of a first version to yum, which is slow to ask.
func (m rpmPackages) offer(item *packageItem) (bool, error) {
	if item.have == "" {
		return true, nil
	}
	if err := m.flush("before"); err != nil {
		return false, err
	}
	answer, err := m.packaging().Query(m.ctx, "", slices.Concat([]string{m.program, "-q", "-y"}, m.set.Options, []string{"check-update", item.name})...)
	const updatesExist = 100
	if err != nil || answer.Status == 0 {
		return false, err
	} else if answer.Status != updatesExist {
		return false, m.failure(m.program, answer.Status, answer.Stderr)
	}
	// The part on obsoletes names the installed version. The rest is read by words, since yum breaks a long line.
	updates, _, _ := strings.Cut(answer.Stdout, "Obsoleting ")
	words := strings.Fields(updates)
	item.want = ""
	for i := 0; i+1 < len(words) && item.want == ""; i++ {
		if words[i] == item.name || strings.TrimSuffix(words[i], path.Ext(words[i])) == item.name {
			item.want = words[i+1]
		}
	}
	return item.want != "", nil
}

func (m rpmPackages) flush(when string) error {
	if m.WhyRun || !slices.Contains(m.set.FlushCache, when) {
		return nil
	}
	_, err := m.consult("", m.program, "-q", "clean", "expire-cache")
	return err
}

func (m rpmPackages) locked(name string) (bool, error) {
	listing, err := m.read(m.program, "-q", "versionlock", "list")
	return slices.ContainsFunc(strings.Fields(listing), func(lock string) bool {
		// yum writes EPOCH:NAME-VERSION-RELEASE, and dnf NAME-EPOCH:VERSION-RELEASE.
		if epoch, rest, ok := strings.Cut(lock, ":"); ok && !strings.Contains(epoch, "-") {
			lock = rest
		}
		parts := strings.Split(lock, "-")
		return len(parts) > 2 && strings.Join(parts[:len(parts)-2], "-") == name
	}), err
}

func (m rpmPackages) plan(items []packageItem, steps []Step) ([]Step, error) {
	operands := map[string][]string{}
	for _, item := range items {
		verb, err := m.verb(item)
		if err != nil {
			return nil, err
		}
		operands[verb] = append(operands[verb], m.operand(item))
	}
	return appliedBy(steps, func() error {
		if err := m.flush("before"); err != nil {
			return err
		}
		for _, verb := range []string{"remove", "downgrade", "install", "upgrade", "lock", "unlock"} {
			if len(operands[verb]) > 0 {
				if err := m.transact(append(m.command(verb), operands[verb]...)...); err != nil {
					return err
				}
			}
		}
		if err := m.flush("after"); err != nil {
			return err
		}
		return m.confirm(items)
	}), nil
}

func (m rpmPackages) verb(item packageItem) (string, error) {
	relation, want := cutRelation(item.want)
	switch {
	case m.Action == "purge":
		return "remove", nil
	case m.Action != "install" && m.Action != "upgrade":
		return m.Action, nil
	case item.have == "":
		return "install", nil
	case strings.Contains(relation, ">") || !strings.Contains(relation, "<") && compareRPMVersions(item.have, want) <= 0:
		return "upgrade", nil
	case m.set.AllowDowngrade || slices.Contains(m.set.Options, "--oldpackage") || slices.Contains(m.set.Options, "--force"):
		return "downgrade", nil
	}
	return "", fmt.Errorf("%s %s is installed, which is newer than %s: set allow_downgrade true to go back", item.name, item.have, item.want)
}

func (m rpmPackages) operand(item packageItem) string {
	relation, want := cutRelation(item.want)
	name, arch := item.name, ""
	if suffix := path.Ext(name); slices.Contains(m.set.Arch, strings.TrimPrefix(suffix, ".")) {
		name, arch = strings.TrimSuffix(name, suffix), suffix
	}
	switch {
	case item.file != "" && (m.Action == "install" || m.Action == "upgrade"):
		return item.file
	case want == "":
		return item.name
	case relation != "=":
		return item.name + " " + relation + " " + want
	}
	// yum 3 reads an epoch only together with an architecture.
	return name + "-" + want[strings.Index(want, ":")+1:] + arch
}

func (m rpmPackages) command(verb string) []string {
	if m.program == "rpm" {
		flags := map[string][]string{"install": {"-i"}, "upgrade": {"-U"}, "downgrade": {"-U", "--oldpackage"}, "remove": {"-e"}}
		return slices.Concat([]string{"rpm"}, m.set.Options, flags[verb])
	}
	words := map[string][]string{"lock": {"versionlock", "add"}, "unlock": {"versionlock", "delete"}}[verb]
	return slices.Concat([]string{m.program, "-y"}, m.set.Options, words, flagIf(words == nil, verb))
}

// confirm is needed because yum succeeds if it knows any one of several packages.
func (m rpmPackages) confirm(items []packageItem) error {
	if m.Action != "install" && m.Action != "upgrade" {
		return nil
	}
	for _, item := range items {
		if strings.Contains(item.name, "*") {
			continue
		}
		item.have = ""
		if err := m.look(&item); err != nil {
			return err
		}
		if item.have == "" || item.want != "" && !m.satisfied(item) {
			return fmt.Errorf("%s did not install %s: check the name, the version and the repositories", m.program, m.operand(item))
		}
	}
	return nil
}
