package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"muster/agent/internal/core"
	"muster/agent/internal/engine"
	"muster/agent/internal/extract"
	"muster/agent/internal/search"
	"muster/agent/internal/secret"
	"muster/agent/internal/stackdata"
	"muster/agent/internal/state"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

const lastRunFile = "last-run.json"

// LastRun returns what core setup knew at the latest command.
func LastRun(root state.Root) (run protocol.Run, err error) {
	err = state.Load(root.State(lastRunFile), &run)
	return run, err
}

// RestoreHosts brings back the hosts block of the latest command, which cloud-init may have erased at boot.
func RestoreHosts(ctx context.Context, root state.Root, log io.Writer) error {
	run, err := LastRun(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return core.RestoreHosts(ctx, core.Host{Root: root, Run: run, Log: log})
}

// outcome is what a run has done, whether or not it has failed.
type outcome struct {
	report       protocol.Report
	rebootNeeded bool
}

// perform does the command, once it has the host to itself.
func (o order) perform(ctx context.Context, log *secret.Writer) (done outcome, err error) {
	notices := io.Writer(log)
	if o.Run.Type == protocol.Exec {
		notices = io.Discard
	}
	unlock, err := takeTurn(ctx, o.Root, notices)
	if err != nil {
		return done, err
	}
	defer unlock()
	switch {
	case o.Rebooted:
		return o.afterReboot(ctx, log)
	case o.Run.Type == protocol.Exec:
		return done, runProgram(ctx, o.Run, log)
	case o.Run.Type == protocol.Patch:
		return o.patch(ctx, log)
	case o.Run.Type == protocol.Reboot:
		return done, o.beforeReboot()
	case !o.Run.Type.Spec().Runs:
		return done, fmt.Errorf("the command type %q is unsupported by this agent (%s); upgrade the agent", o.Run.Type, o.Version)
	}
	if done.report, err = o.converge(ctx, log); err != nil {
		return done, err
	}
	return done, checkHealth(ctx, o.Run, log)
}

// converge downloads first, while the URLs are fresh, and then runs core setup and the recipes.
func (o order) converge(ctx context.Context, log *secret.Writer) (report protocol.Report, err error) {
	in, err := o.download(ctx, log)
	if err != nil {
		return report, err
	}
	o.Run.Peers = stackdata.Peers(in.peers, o.Run.Self)
	if !o.isPreview() {
		if err := o.keepRun(log); err != nil {
			return report, err
		}
	}
	host := core.Host{Root: o.Root, Agent: o.Agent, Run: o.Run, Log: log}
	ofCore, err := core.Converge(ctx, host, o.Run.WhyRun)
	if o.Run.Type == protocol.Converge { // the reports of OpsWorks' commands count only recipes' resources
		report = ofCore
	}
	if err == nil && len(o.Run.Self.LayerIDs)+len(o.Run.Recipes) == 0 && !o.isPreview() {
		err = errors.Join(os.RemoveAll(o.Root.State("cookbooks")), os.RemoveAll(o.Root.State(repoFile)), os.RemoveAll(string(nodesCopy(o.Root)))) // an unassigned host keeps none
	}
	if err != nil || len(o.Run.Recipes) == 0 {
		return report, err
	}
	result, err := o.runRecipes(ctx, in, log)
	if !o.Run.WhyRun { // even a run that failed may have rewritten /etc/hosts
		err = errors.Join(err, core.RestoreHosts(context.WithoutCancel(ctx), host))
	}
	result.Report.Total += report.Total
	result.Report.Changed = append(report.Changed, result.Report.Changed...)
	return result.Report, err
}

// keepRun saves the last run, and adds it to the history.
func (o order) keepRun(log io.Writer) error {
	harmless := o.Run
	harmless.CustomJSON, harmless.Roster, harmless.Cookbooks, harmless.Node = nil, nil, nil, nil
	harmless.CookbookChanges = nil
	harmless.Secrets, harmless.Databases, harmless.Nodes = nil, nil, nil
	harmless.Apps, harmless.HealthCheck, harmless.Installs = nil, nil, nil
	harmless.ChefRepo, harmless.DataBagSecret = nil, ""
	if err := state.Save(o.Root.State(lastRunFile), harmless); err != nil {
		return err
	}
	if err := o.remember(); err != nil {
		fmt.Fprintf(log, "muster: this run is not kept for list_commands: %v\n", err)
	}
	return nil
}

func (o order) runRecipes(ctx context.Context, in inputs, log *secret.Writer) (engine.Result, error) {
	if in.cookbooks == "" {
		return engine.Result{}, errors.New("there are recipes to run, but the stack has no cookbooks; publish some with `muster apply`")
	}
	volumes, absent := core.LocateVolumes(core.Host{Root: o.Root, Run: o.Run})
	// A why-run writes nothing, and a host must be able to shut down whatever has become of its volumes.
	if o.Run.Volumes = volumes; absent != nil && !o.Run.WhyRun && o.Run.Type != protocol.Shutdown {
		return engine.Result{}, absent
	}
	options, err := o.engineOptions(log)
	if err != nil {
		return engine.Result{}, err
	}
	builtIn := commonCookbooks(o.Run, in.cookbooks)
	data, err := stackdata.BuildLazily(o.Run, o.Version, len(builtIn) > 0)
	if err != nil {
		return engine.Result{}, err
	}
	if len(builtIn) > 0 {
		if err := o.standInForAgent(data.Attributes); err != nil {
			return engine.Result{}, err
		}
	}
	node, err := o.openNode(in.node, data, log)
	if err != nil {
		return engine.Result{}, err
	}
	options.CookbookPaths, options.AlsoLoad = []string{in.cookbooks}, builtIn
	options.SavedNode, options.SaveNode = node.forRun, node.save
	if options.JSON, err = json.Marshal(data.Attributes); err != nil {
		return engine.Result{}, err
	}
	if options.Fallback, err = json.Marshal(data.Fallback); err != nil {
		return engine.Result{}, err
	}
	options.DataBagPath = filepath.Join(o.runDir(o.Run.CommandID), "data_bags")
	defer os.RemoveAll(options.DataBagPath)
	if err := os.MkdirAll(options.DataBagPath, 0o700); err != nil { // for recipes that write items
		return engine.Result{}, err
	}
	options.Bags = data.Bags()
	for _, path := range data.Later {
		options.Later = append(options.Later, engine.Later{Path: path, Value: func() any { return data.Instances(path[2]) }})
	}
	if err := o.offerRepo(&options, in.repo); err != nil {
		return engine.Result{}, err
	}
	defer os.Remove(options.DataBagSecretPath)
	options.Conceal = log.Add
	options.Nodes = func() ([]search.Document, error) {
		saved, err := in.savedNodes(o.Run.Self.ID)
		return data.Nodes(in.repo, saved, log), err
	}
	options.HoldsSecret = secretDiffs(log, o.Root.State("secret-files"), o.isPreview())
	options.HeldSecret = secretFiles(o.Root.State("secret-files"))
	engine.TakeTurns()
	result, err := engine.Run(ctx, options)
	// The next run depends on the node, so a run that cannot hand it on has failed, as under Chef.
	if err == nil && result.Node != nil {
		if err = node.save(result.Node); err != nil {
			err = fmt.Errorf("the recipes ran, but %w", err)
		}
	}
	return result, err
}

// standInForAgent gives AWS's recipes the one program of OpsWorks' agent that they call, unless custom JSON says where that is.
func (o order) standInForAgent(attributes *ordered.Object) error {
	if _, given := attributes.At("opsworks_agent").Get("current_dir"); given {
		return nil
	}
	dir, agent := o.Root.State("opsworks"), &ordered.Object{}
	agent.Set("current_dir", dir)
	agent.Merge(attributes.At("opsworks_agent"))
	attributes.Set("opsworks_agent", agent)
	if o.isPreview() {
		return nil
	}
	return extract.Install(dir)
}

// commonCookbooks lists those of AWS's cookbooks that OpsWorks had in every layer's run list, if the stack has them.
// Core setup does their recipes' work, but other cookbooks use their libraries and attributes without declaring so.
func commonCookbooks(run protocol.Run, dir string) (names []string) {
	if run.Stack.Chef != "11.10" {
		return nil
	}
	for _, name := range []string{"opsworks_initial_setup", "deploy"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return nil
		}
		names = append(names, name)
	}
	return names
}

func dialect(chef string) (int, error) {
	switch chef {
	case "11.10":
		return 11, nil
	case "12":
		return 12, nil
	case "18":
		return 18, nil
	}
	return 0, fmt.Errorf("the stack's Chef version %q is unsupported by this agent; use 11.10, 12 or 18", chef)
}

func (o order) engineOptions(log io.Writer) (options engine.Options, err error) {
	options = engine.Options{
		CachePath:    o.Root.Cache(),
		BackupPath:   o.Root.State("backup"),
		BytecodePath: o.Root.State("bytecode"),
		NodeName:     o.Run.Self.Hostname,
		RunList:      o.Run.Recipes,
		WhyRun:       o.Run.WhyRun,
		Output:       log,
	}
	if options.Dialect, err = dialect(o.Run.Stack.Chef); err != nil {
		return options, err
	}
	options.Ruby, err = engine.FindRuby()
	return options, err
}
