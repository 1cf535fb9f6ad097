package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"muster/agent/internal/engine/process"
	"muster/agent/internal/packaging"
)

func init() { planners["host_package"] = func() planner { return &packageSet{} } }

// packageSet is a package resource, which may list several packages.
type packageSet struct {
	Names           []string                  `json:"package_name"`
	Versions        []string                  `json:"version"`
	Options         []string                  `json:"options"`
	Sources         []string                  `json:"source"`
	Timeout         float64                   `json:"timeout"`
	Answers         *string                   `json:"answers"`
	AnswersRecord   string                    `json:"answers_record"`
	DefaultRelease  string                    `json:"default_release"`
	Arch            []string                  `json:"arch"`
	FlushCache      []string                  `json:"flush_cache"`
	AllowDowngrade  bool                      `json:"allow_downgrade"`
	YumBinary       string                    `json:"yum_binary"`
	Family          string                    `json:"family"`
	Environment     map[string]*process.Bytes `json:"environment"`
	OverwriteConfig bool                      `json:"overwrite_config_files"`
	// RemovesVirtual lets a removal name a package by what it provides.
	RemovesVirtual bool `json:"removes_virtual"`
	// Manager is empty if the recipe leaves the choice to the platform.
	Manager string `json:"manager"`
}

// packageItem is one package of a set.
type packageItem struct {
	name string
	// have is the installed version, and want the one to install. Either may be empty.
	have, want string
	// file is set if the package comes from one.
	file string
	// leftovers are the configuration files of a removed package.
	leftovers bool
	// unfinished is set if its installation failed or was interrupted.
	unfinished bool
}

// packageManager is the Debian or the RPM family of tools.
type packageManager interface {
	// identify reads the name and version in a package file.
	identify(file string) (name, version string, err error)
	// look fills in what is installed. It may replace a virtual name with a real one.
	look(item *packageItem) error
	// satisfied tells whether the installed version is the wanted one.
	satisfied(item packageItem) bool
	// offer sets want to the repositories' version, and reports whether that is anything new.
	offer(item *packageItem) (bool, error)
	locked(name string) (bool, error)
	// plan returns the steps of the action, for the items that need it.
	plan(items []packageItem, steps []Step) ([]Step, error)
}

func (p *packageSet) plan(ctx context.Context, r Request) ([]Step, error) {
	h := newHostTools(ctx, r, p.Timeout)
	maps.Copy(h.settings.Environment, p.Environment)
	manager, err := p.manager(h)
	if err != nil {
		return nil, err
	}
	items, err := p.items()
	if err != nil {
		return nil, err
	}
	var (
		changing []packageItem
		steps    []Step
	)
	for _, item := range items {
		says, err := p.change(h, manager, &item)
		if err != nil {
			return nil, err
		}
		if says != "" {
			changing, steps = append(changing, item), append(steps, Step{Says: says})
		}
	}
	if len(steps) > 0 {
		return manager.plan(changing, steps)
	}
	// What dpkg's status file says cannot be trusted until then.
	if _, debian := manager.(debianPackages); debian && packaging.Interrupted() {
		return []Step{{Says: "finish the work of an interrupted dpkg", Apply: func() error { return h.packaging().Mend(ctx) }}}, nil
	}
	return nil, nil
}

func (p *packageSet) manager(h hostTools) (packageManager, error) {
	p.Manager = cmp.Or(p.Manager, map[string]string{"debian": "apt", "rhel": "yum", "amazon": "yum", "fedora": "dnf"}[p.Family])
	switch p.Manager {
	case "apt", "dpkg":
		return newDebianPackages(h, p)
	case "yum", "dnf", "rpm":
		return newRPMPackages(h, p)
	}
	return nil, fmt.Errorf("packages are supported on Debian, Ubuntu, Amazon Linux and the RHEL family, and this host's family is %q", p.Family)
}

// refuse names the first of the properties that is set.
func (p *packageSet) refuse(set map[string]bool) error {
	first := ""
	for property, isSet := range set {
		if isSet && (first == "" || property < first) {
			first = property
		}
	}
	if first == "" {
		return nil
	}
	return fmt.Errorf("%s does not support the property %s: remove it", p.Manager, first)
}

func (p *packageSet) items() ([]packageItem, error) {
	if len(p.Versions) > 0 && len(p.Versions) != len(p.Names) {
		return nil, fmt.Errorf("there are %d packages and %d versions: give one version, or nil, for each", len(p.Names), len(p.Versions))
	}
	if len(p.Sources) > 0 && len(p.Sources) != len(p.Names) {
		return nil, fmt.Errorf("there are %d packages and %d sources: give one file for each", len(p.Names), len(p.Sources))
	}
	var items []packageItem
	for i, name := range p.Names {
		if err := checkOperand("package_name", strings.TrimSpace(name)); err != nil {
			return nil, err
		}
		item := packageItem{name: name}
		if len(p.Sources) > 0 {
			item.file = p.Sources[i]
		}
		if len(p.Versions) > 0 {
			item.want = p.Versions[i]
		}
		if len(p.Arch) > 0 {
			item.name = strings.TrimSuffix(name+"."+p.Arch[min(i, len(p.Arch)-1)], ".")
		}
		if item.file == "" && (strings.HasSuffix(name, ".deb") || strings.HasSuffix(name, ".rpm")) {
			item.file = name
		}
		words := strings.Fields(item.name)
		switch {
		case item.file != "":
			items = append(items, item)
		case len(words) == 3 && strings.Trim(words[1], "<=>") == "":
			items = append(items, packageItem{name: words[0], want: words[1] + " " + words[2]})
		default: // Chef passed the name to a shell, so recipes list several in one string
			for _, item.name = range words {
				items = append(items, item)
			}
		}
	}
	return items, nil
}

// change says what the action would do to one package, or nothing.
func (p *packageSet) change(h hostTools, manager packageManager, item *packageItem) (string, error) {
	installing := h.Action == "install" || h.Action == "upgrade"
	if item.file != "" {
		if !strings.Contains(item.file, "://") {
			item.file = h.Parent.Abs(item.file)
		}
		_, err := os.Stat(item.file)
		switch {
		case err == nil || strings.Contains(item.file, "://"):
			if item.name, item.want, err = manager.identify(item.file); err != nil {
				return "", err
			}
			if !installing {
				item.want = ""
			}
		case installing && h.WhyRun:
			return "install " + item.file + ", if an earlier resource has fetched it", nil
		case installing:
			return "", fmt.Errorf("reading the package's source: %w", err)
		}
	}
	if err := manager.look(item); err != nil {
		return "", err
	}
	present := item.have != "" && (item.want == "" || manager.satisfied(*item))
	switch h.Action {
	case "install", "upgrade":
		return p.installation(h, manager, item, present)
	case "remove", "purge", "reconfig":
		if present || h.Action == "purge" && item.leftovers || h.Action == "remove" && item.unfinished {
			return strings.TrimSpace(h.Action + " " + item.name + " " + item.have), nil
		}
		return "", nil
	case "lock", "unlock":
		locked, err := manager.locked(item.name)
		if err != nil || locked == (h.Action == "lock") {
			return "", err
		}
		return h.Action + " the version of " + item.name, nil
	}
	return "", h.unsupported()
}

func (p *packageSet) installation(h hostTools, manager packageManager, item *packageItem, present bool) (string, error) {
	if present && (h.Action == "install" || item.want != "") {
		return "", nil
	}
	if item.file == "" && (p.Manager == "dpkg" || p.Manager == "rpm") {
		return "", fmt.Errorf("%s installs only files: set source to the file of %s", p.Manager, item.name)
	}
	if item.want == "" {
		if news, err := manager.offer(item); err != nil || !news {
			return "", err
		}
	}
	if item.have != "" {
		return fmt.Sprintf("change %s from %s to %s", item.name, item.have, item.want), nil
	}
	return strings.TrimSpace("install " + item.name + " " + item.want), nil
}
