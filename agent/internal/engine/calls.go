package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"muster/agent/internal/engine/process"
	"muster/agent/internal/engine/provider"
	"muster/agent/internal/search"
	"muster/shared/protocol"
)

type handler func(r *run, ctx context.Context, arguments json.RawMessage) (any, error)

// calls is all that Ruby can ask of Go, through Muster::Host.call.
var calls = map[string]handler{
	"features":     takes(func(*run, context.Context, struct{}) (any, error) { return rubyFeatures() }),
	"source":       takes(func(_ *run, _ context.Context, feature string) (any, error) { return rubySource(feature) }),
	"bytecode":     takes((*run).bytecodePath),
	"facts":        takes((*run).facts),
	"fact":         takes((*run).fact),
	"start":        takes((*run).start),
	"state":        takes((*run).state),
	"converge":     takes((*run).converge),
	"announce":     takes((*run).announce),
	"record":       takes((*run).record),
	"status":       takes((*run).status),
	"search":       takes((*run).search),
	"nodes":        takes((*run).nodes),
	"published":    takes((*run).published),
	"bag_ids":      takes((*run).bagIDs),
	"bag_items":    takes((*run).bagItems),
	"unchanged":    takes((*run).unchanged),
	"conceal":      takes((*run).conceal),
	"later":        takes((*run).later),
	"save":         takes((*run).save),
	"git_revision": takes((*run).gitRevision),
	"finish":       takes((*run).finish),
}

// takes decodes a call's arguments, and refuses any that the method would ignore.
func takes[T any](method func(*run, context.Context, T) (any, error)) handler {
	return func(r *run, ctx context.Context, raw json.RawMessage) (any, error) {
		var arguments T
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&arguments); err != nil {
			return nil, err
		}
		if provider.HasRawBytes(raw) {
			provider.RestoreBytes(&arguments)
		}
		return method(r, ctx, arguments)
	}
}

func (r *run) answer(ctx context.Context, req request) reply {
	handle, ok := calls[req.Call]
	if !ok {
		return reply{Error: fmt.Sprintf("the engine has no call %q", req.Call)}
	}
	value, err := handle(r, ctx, req.Arguments)
	if err != nil {
		return reply{Error: err.Error(), Class: rubyClass(err)}
	}
	return reply{Value: value}
}

func rubyClass(err error) string {
	switch {
	case errors.Is(err, provider.ErrExitStatus):
		return "Mixlib::ShellOut::ShellCommandFailed"
	case errors.Is(err, process.ErrTimeout):
		return "Mixlib::ShellOut::CommandTimeout"
	case errors.Is(err, search.ErrQuery):
		return "Chef::Exceptions::InvalidSearchQuery"
	case errors.Is(err, fs.ErrNotExist):
		return "Errno::ENOENT"
	case errors.Is(err, fs.ErrPermission):
		return "Errno::EACCES"
	}
	return ""
}

// start hands Ruby the run's input. It goes through the pipe because it holds secrets.
func (r *run) start(context.Context, struct{}) (any, error) {
	o := r.options
	return map[string]any{
		"dialect":     o.Dialect,
		"config_file": o.ConfigFile,
		"config": map[string]any{
			"cookbook_path": o.CookbookPaths, "data_bag_path": o.DataBagPath,
			"file_cache_path": o.CachePath, "file_backup_path": o.BackupPath, "node_name": o.NodeName,
			"encrypted_data_bag_secret": o.DataBagSecretPath,
		},
		"environment": o.Environment,
		"save_levels": o.SaveLevels,
		"why_run":     o.WhyRun,
		"attributes":  r.input,
		"later":       o.Later,
		"run_list":    o.RunList,
		"also_load":   o.AlsoLoad,
		"facts":       r.cheapFacts(),
		"lazy_facts":  lazyFacts(),
		"providers":   provider.Names(),
	}, nil
}

// settings are the parts of Chef::Config that providers obey.
type settings struct {
	WhyRun     bool   `json:"why_run"`
	BackupPath string `json:"file_backup_path"`
	KeepLabels bool   `json:"keep_labels"`
}

type rubyState struct {
	Parent   process.Parent `json:"parent"`
	Settings settings       `json:"settings"`
}

// state arrives before the first action, and again whenever a recipe has changed it.
func (r *run) state(_ context.Context, s rubyState) (any, error) {
	r.parent, r.settings = s.Parent, s.Settings
	return nil, nil
}

type action struct {
	protocol.ChangedResource
	Provider   string          `json:"provider"`
	Sensitive  bool            `json:"sensitive"`
	Rehearsal  bool            `json:"rehearsal"` // only say whether anything would change
	Cause      verdict         `json:"cause"`     // unless empty, it is the verdict on any change
	Properties json.RawMessage `json:"properties"`
}

// verdict says why an action changes the host. See ruby/muster/drift.rb.
type verdict string

const (
	drift  verdict = "drift"
	always verdict = "always"
)

func (a action) judge(steps []provider.Step) verdict {
	if slices.ContainsFunc(steps, func(step provider.Step) bool { return !step.Always }) {
		return cmp.Or(a.Cause, drift)
	}
	return cmp.Or(a.Cause, always)
}

// converge takes one action of a built-in resource, and returns its verdict, or null if it changed nothing.
func (r *run) converge(ctx context.Context, a action) (any, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	started, change := time.Now(), a.ChangedResource
	steps, err := provider.Plan(ctx, a.Provider, a.Properties, provider.Request{
		Action: a.Action, Sensitive: a.Sensitive, WhyRun: r.settings.WhyRun,
		Parent: r.parent, BackupPath: r.settings.BackupPath, HeldSecret: r.options.HeldSecret, KeepLabels: r.settings.KeepLabels, Output: r.log,
	})
	if err != nil || len(steps) == 0 {
		return nil, err
	}
	found := a.judge(steps)
	change.Always = found == always
	if a.Rehearsal {
		return found, nil
	}
	r.log.heading(change)
	for _, step := range steps {
		// Masking would not do: the lines that go may hold the secret's earlier value.
		if holds := r.options.HoldsSecret; holds != nil {
			if hide, err := holds(step.Diff); err != nil {
				return nil, err
			} else if hide {
				step.Diff = "(not shown, as it holds a secret, or once did)\n"
			}
		}
		r.log.step(step, r.settings.WhyRun)
		if step.Apply != nil && !r.settings.WhyRun {
			if err := step.Apply(); err != nil {
				return nil, err
			}
		}
		change.Changes = append(change.Changes, step.Says)
		if r.diffBytes += len(step.Diff); r.diffBytes <= maxReportedDiffs {
			change.Diff += step.Diff
		}
	}
	change.Seconds = time.Since(started).Seconds()
	r.log.took(change)
	r.report.Changed = append(r.report.Changed, change)
	return found, nil
}

// gitRevision tells deploy_revision which commit a git resource means.
func (r *run) gitRevision(ctx context.Context, properties json.RawMessage) (any, error) {
	commit, err := provider.GitRevision(ctx, properties, provider.Request{Parent: r.parent})
	if err != nil && r.settings.WhyRun { // earlier resources may have been about to provide git, the user or a key
		return "(a commit that cannot be looked up yet)", nil
	}
	return commit, err
}

// announce logs the newest of the changes that a provider written in Ruby is making.
func (r *run) announce(_ context.Context, change protocol.ChangedResource) (any, error) {
	r.log.resume(change)
	if len(change.Changes) > 0 {
		r.log.step(provider.Step{Says: change.Changes[len(change.Changes)-1]}, r.settings.WhyRun)
	}
	return nil, nil
}

// record reports an action that a provider written in Ruby has completed.
func (r *run) record(_ context.Context, change protocol.ChangedResource) (any, error) {
	r.log.took(change)
	r.report.Changed = append(r.report.Changed, change)
	return nil, nil
}

type test struct {
	Command process.Line `json:"command"`
	process.Settings
}

// status runs a guard's command, even in a why-run, and returns its exit status.
func (r *run) status(ctx context.Context, t test) (any, error) {
	return r.parent.Run(ctx, t.Command.Argv, t.Settings, nil)
}

type outcome struct {
	Total   int               `json:"total"`
	Failure *protocol.Failure `json:"failure"`
	Node    *savedNode        `json:"node"`
}

func (r *run) finish(_ context.Context, o outcome) (any, error) {
	r.outcome = &o
	return nil, nil
}
