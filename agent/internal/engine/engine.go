// Package engine runs Chef 11.10, 12 and 18 cookbooks.
//
// The host's Ruby runs as a co-process. It compiles the recipes with the DSL embedded from ruby/ and
// drives the converge loop, calling back into Go once per resource action. Go supplies the facts, the
// providers, the log and the report.
package engine

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"

	"muster/agent/internal/search"
	"muster/shared/protocol"
)

// Options describe one run.
type Options struct {
	// Dialect is the Chef version to behave as: 11, 12 or 18.
	Dialect int
	// Ruby is the path of the interpreter.
	Ruby string
	// ConfigFile is a solo.rb, evaluated in the cookbooks' Ruby. Its settings outrank the paths below.
	ConfigFile string
	// CookbookPaths are folders of cookbooks, overlaid file by file; the later one wins.
	CookbookPaths []string
	// DataBagPath holds <bag>/<item>.json.
	DataBagPath string
	// Repo has the published roles, environments and data bags. A file in DataBagPath outranks an item of it.
	Repo protocol.ChefRepo
	// Bags make the items of more data bags, by id, when a recipe asks. They outrank those of Repo.
	Bags map[string]func() map[string]any
	// Environment, when set, outranks that of ConfigFile.
	Environment string
	// DataBagSecretPath, when set, is the file that has the key of encrypted data bag items.
	DataBagSecretPath string
	// CachePath is Chef::Config[:file_cache_path].
	CachePath string
	// BytecodePath, if set, is a folder in which Ruby keeps the engine compiled between runs.
	BytecodePath string
	// BackupPath receives the old content of replaced and deleted files.
	BackupPath string
	// NodeName, when set, is both node.name and the hostname fact.
	NodeName string
	// JSON holds attributes for the normal level, and may hold a run_list.
	JSON []byte
	// Later has the parts of JSON that are made only if a recipe reads them.
	Later []Later
	// Fallback, unless nil, is a JSON object of attributes that rank below every cookbook's defaults.
	Fallback []byte
	// RunList, unless nil, replaces the one in JSON. Items are "cookbook::recipe", "recipe[...]" or "role[...]".
	RunList []string
	// AlsoLoad names cookbooks whose libraries, attributes and definitions load as if they began the run list.
	AlsoLoad []string
	// SavedNode is Result.Node of the previous run, or nil.
	SavedNode []byte
	// SaveNode, unless nil, keeps the node each time that a recipe calls node.save. It has the form of Result.Node.
	SaveNode func(node []byte) error
	// Nodes, unless nil, returns what search(:node) finds. Each Head is an object of automatic attributes, with the
	// name, the run_list and the chef_environment. Each Text is a protocol.SharedNode, or nil.
	Nodes func() ([]search.Document, error)
	// SaveLevels adds the default and override attributes, and some facts, to the saved node.
	SaveLevels bool
	// Conceal, unless nil, is told the secrets that recipes have just decrypted, before they can print them.
	Conceal func(secrets []string)
	// HoldsSecret, unless nil, picks the diffs that are not to be shown.
	HoldsSecret func(diff string) (bool, error)
	// HeldSecret, unless nil, picks the files that are not to be backed up.
	HeldSecret func(path string) bool
	// WhyRun reports what would change, and changes nothing.
	WhyRun bool
	// Output receives the log as the run goes on, with what recipes print.
	Output io.Writer

	limits limits
}

// Result is what a run leaves behind.
type Result struct {
	Report protocol.Report
	// Node holds the name, the run list and the normal attributes that cookbooks set, but nothing of
	// Options.JSON unless Options.SaveLevels is set. It is nil after a failure or a why-run.
	Node []byte
}

// TakeTurns suits the process to a run, in which it and Ruby wait for each other: spare threads would only spin.
func TakeTurns() { runtime.GOMAXPROCS(1) }

// FindRuby returns the interpreter that MUSTER_RUBY names, or else the ruby on PATH.
func FindRuby() (string, error) {
	if name := os.Getenv("MUSTER_RUBY"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("MUSTER_RUBY must name a Ruby interpreter (from the package ruby): %w", err)
		}
		return path, nil
	}
	path, err := exec.LookPath("ruby")
	if err != nil {
		return "", errors.New("recipes need Ruby 2.4 or later, and there is no ruby on PATH: install the package ruby, or set MUSTER_RUBY")
	}
	return path, nil
}
