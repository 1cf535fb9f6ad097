package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"muster/cli/internal/repofiles"
	"muster/shared/chefrepo"
	"muster/shared/protocol"
)

// ChefRepo says what to import from a Chef Server's repository.
type ChefRepo struct {
	Options
	Folder string
	// Nodes are files and folders of nodes. By default they are the repository's nodes/.
	Nodes []string
	// Environment is by default the one that most nodes are in.
	Environment string
	// Output is the stack file, to which its paths are relative.
	Output string
}

type repoConversion struct {
	// conversion holds the notes.
	conversion
	ChefRepo
	repo protocol.ChefRepo
}

// Import returns a stack file with a layer for each distinct run list, and notes on all that it could not carry over.
func (r ChefRepo) Import(ctx context.Context) (file []byte, notes []string, err error) {
	c := &repoConversion{ChefRepo: r}
	var warnings []string
	if c.repo, warnings, err = repofiles.Read(ctx, r.Folder); errors.Is(err, repofiles.ErrNoFolder) {
		return nil, nil, err
	} else if err != nil {
		for fault := range strings.Lines(err.Error()) {
			c.note("chef-repo", "mend this before you apply: %s", strings.TrimSpace(fault))
		}
	}
	for _, warning := range warnings {
		c.note("chef-repo", "%s", warning)
	}
	if len(r.Nodes) == 0 && c.has("nodes") {
		r.Nodes = []string{filepath.Join(r.Folder, "nodes")}
	}
	nodes, err := readNodes(r.Nodes)
	if err != nil {
		return nil, nil, err
	}
	nodes = c.usable(nodes)
	if err := c.chooseEnvironment(nodes); err != nil {
		return nil, nil, err
	}
	whole, _ := filepath.Abs(r.Folder) // it has been read
	root := newMapping()
	root.set("stack", cmp.Or(r.Stack, c.repo.Environment, filepath.Base(whole)))
	root.put("chef", &yaml.Node{Kind: yaml.ScalarNode, Value: c.dialect(nodes)})
	if sources := c.cookbookSources(nodes); len(sources) == 1 {
		root.set("cookbooks", sources[0])
	} else {
		root.set("cookbooks", sources)
	}
	root.set("chef-repo", c.block())
	root.set("layers", c.layersOf(nodes))
	c.noteTheRest()
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(root.node), encoder.Close())
	return out.Bytes(), c.notes, err
}

func (c *repoConversion) has(name string) bool {
	_, err := os.Stat(filepath.Join(c.Folder, name))
	return err == nil
}

// path leads from the stack file to something in the repository.
func (c *repoConversion) path(name string) string {
	from, _ := filepath.Abs(filepath.Dir(c.Output)) // both fail only without a working directory
	to, _ := filepath.Abs(filepath.Join(c.Folder, name))
	relative, _ := filepath.Rel(from, to)
	if relative == "." || strings.HasPrefix(relative, "..") {
		return relative
	}
	return "./" + relative
}

func names(nodes []chefNode) string {
	var all []string
	for _, node := range nodes {
		all = append(all, node.Name)
	}
	return strings.Join(all, ", ")
}

func grouped(nodes []chefNode, key func(chefNode) string) map[string][]chefNode {
	groups := map[string][]chefNode{}
	for _, node := range nodes {
		groups[key(node)] = append(groups[key(node)], node)
	}
	return groups
}

func largest(groups map[string][]chefNode) (key string) {
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if len(groups[name]) > len(groups[key]) {
			key = name
		}
	}
	return key
}

func (c *repoConversion) usable(nodes []chefNode) []chefNode {
	slices.SortStableFunc(nodes, func(a, b chefNode) int { return cmp.Compare(a.Name, b.Name) })
	groups := grouped(slices.CompactFunc(nodes, func(a, b chefNode) bool { return a.Name == b.Name }), func(n chefNode) string {
		switch {
		case n.Automatic.OS != "" && n.Automatic.OS != "linux":
			return "Muster runs only on Linux"
		case len(n.RunList) == 0:
			return "their run list is empty"
		}
		return ""
	})
	for _, why := range slices.Sorted(maps.Keys(groups)) {
		if why != "" {
			c.note("nodes", "not carried over, as %s: %s", why, names(groups[why]))
		}
	}
	return groups[""]
}

func (c *repoConversion) chooseEnvironment(nodes []chefNode) error {
	groups := grouped(nodes, func(n chefNode) string { return n.Environment })
	all := slices.Sorted(maps.Keys(groups))
	if c.Environment != "" && groups[c.Environment] == nil {
		return fmt.Errorf("no node is in the environment %.80q; they are in %s", c.Environment, strings.Join(all, ", "))
	}
	if c.Environment = cmp.Or(c.Environment, largest(groups)); c.Environment != chefrepo.DefaultEnvironment {
		c.repo.Environment = c.Environment
	}
	for _, name := range all {
		if name != c.Environment {
			c.note("environment "+name, "a stack has one environment, and this one's is %s; for %s, import again with --environment %s and -o", c.Environment, names(groups[name]), name)
		}
	}
	if err := chefrepo.CheckEnvironment(c.repo); err != nil && groups[c.Environment][0].PolicyName == "" {
		c.note("environment "+c.Environment, "it has no file; `knife download environments` fetches it")
	}
	return nil
}

func (c *repoConversion) dialect(nodes []chefNode) string {
	groups := grouped(nodes, func(n chefNode) string {
		major, _, _ := strings.Cut(n.Automatic.Packages.Chef.Version, ".")
		return major
	})
	delete(groups, "")
	dialect := "18"
	switch major, _ := strconv.Atoi(largest(groups)); {
	case major == 0:
		c.note("chef", "the nodes do not say which Chef they run, so the file says 18")
	case major == 12:
		dialect = "12"
	case major < 12:
		dialect = "11.10"
	}
	for _, major := range slices.Sorted(maps.Keys(groups)) {
		if !strings.HasPrefix(dialect, major) {
			c.note("chef", "the file says %s, but these run Chef %s: %s", dialect, major, names(groups[major]))
		}
	}
	return dialect
}

func (c *repoConversion) cookbookSources(nodes []chefNode) (sources []string) {
	if len(c.ChefRepo.Cookbooks) > 0 {
		return c.ChefRepo.Cookbooks
	}
	if slices.ContainsFunc(nodes, func(n chefNode) bool { return n.PolicyName != "" }) {
		if c.has("Policyfile.lock.json") {
			return []string{c.path("Policyfile.lock.json")}
		}
		c.note("cookbooks", "some nodes have a policy; list its lock file under cookbooks, which makes the role that their layer runs")
	}
	berksfile, err := os.ReadFile(filepath.Join(c.Folder, "Berksfile"))
	if err == nil {
		sources = append(sources, c.path("Berksfile"))
	}
	for _, folder := range []string{"cookbooks", "site-cookbooks"} {
		books, _ := filepath.Glob(filepath.Join(c.Folder, folder, "*", "metadata.*")) // the pattern is well formed
		// A Berksfile that takes cookbooks from the folder decides which of them are used.
		if len(books) > 0 && !regexp.MustCompile(`['"](\./)?`+folder+`['"/]`).Match(berksfile) {
			sources = append(sources, c.path(folder))
		}
	}
	if sources == nil {
		c.note("cookbooks", "the repository has no Berksfile and no cookbooks; `knife download cookbooks` fetches them, and the file then needs `cookbooks: %s`", c.path("cookbooks"))
	}
	return sources
}

func (c *repoConversion) block() mapping {
	block := newMapping()
	if chefrepo.IsEmpty(c.repo) {
		return block
	}
	block.set("path", c.path("."))
	block.set("environment", c.repo.Environment)
	var vaults, encrypted []string
	for _, name := range chefrepo.Open(c.repo, "").Closed {
		bag, id, _ := strings.Cut(name, "/")
		if c.repo.DataBags[bag][id+"_keys"] != nil {
			vaults = append(vaults, name)
		} else {
			encrypted = append(encrypted, name)
		}
	}
	if len(vaults) > 0 {
		c.note("data bags", "chef-vault is not supported; move these to `secrets:` or to encrypted items: %s", strings.Join(vaults, ", "))
	}
	if len(encrypted) > 0 {
		source := newMapping()
		source.node.Style = yaml.FlowStyle
		source.set("env", "DATA_BAG_SECRET")
		block.set("data-bag-secret", source)
		c.note("data bags", "some items are encrypted, such as %s; export their key as DATA_BAG_SECRET, or name its file", encrypted[0])
	}
	return block
}

func (c *repoConversion) noteTheRest() {
	for _, left := range [][2]string{
		{"Cheffile", "Librarian is not supported; write a Berksfile with the same cookbooks"},
		{"acls", "not carried over; Muster has a level for each caller and stack"},
		{"groups", "not carried over; Muster has a level for each caller and stack"},
		{"users", "not carried over; `muster keys create` makes operators' keys"},
		{"clients", "not carried over; each host makes a key when it registers"},
		{"profiles", "InSpec is not supported"},
		{"compliance", "InSpec is not supported"},
	} {
		if c.has(left[0]) {
			c.note(left[0], "%s", left[1])
		}
	}
	c.note("settings", "no run is on a timer; `settings: {audit: 30m, enforce: true}` comes closest to chef-client as a daemon")
}
