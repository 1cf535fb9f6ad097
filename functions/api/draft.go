package api

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"muster/shared/layertype"
	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

const defaultChef = "12"

// draft is a stack with its custom JSON and its layers' attributes. Every operation on a stack or its layers
// edits a draft, so that all are checked and saved in the same way.
type draft struct {
	lifecycle.Stack
	json records.CustomJSON
	// attributes are by layer ID. They outrank those in Layers, which save brings up to date.
	attributes map[string]attributes
}

func (c call) loadDraft(ctx context.Context, s lifecycle.Stack) (draft, error) {
	texts, err := c.DB.CustomJSON(ctx, s.JSONSHA256)
	d := draft{s, texts, map[string]attributes{}}
	for _, l := range s.Layers {
		if err == nil {
			d.attributes[l.ID], err = c.openAttributes(ctx, s.ID, l)
		}
	}
	return d, err
}

// set changes those of the stack's own fields that are given. The settings are replaced whole.
func (d *draft) set(customJSON *string, manager *operator.ConfigurationManager, settings *operator.Settings) error {
	if customJSON != nil {
		d.json[d.ID] = *customJSON
	}
	if manager != nil {
		if manager.Name != "" && manager.Name != "Chef" {
			return invalid("the configuration manager %.40q is not supported; use Chef", manager.Name)
		}
		d.Chef = cmp.Or(manager.Version, d.Chef)
	}
	if settings != nil {
		d.Settings = lifecycle.Settings{
			Heartbeat: settings.HeartbeatSeconds, SilenceTimeout: settings.SilenceTimeoutSeconds,
			AnswerTimeout: settings.AnswerTimeoutSeconds, RunTimeout: settings.RunTimeoutSeconds, BootTimeout: settings.BootTimeoutSeconds,
			ConfigureWait: settings.ConfigureWaitSeconds, ConfigureBy: settings.ConfigureBy, Core: settings.Core, Retention: settings.RetentionSeconds,
		}
	}
	return nil
}

func describeSettings(s lifecycle.Settings) operator.Settings {
	return operator.Settings{
		HeartbeatSeconds: s.Heartbeat, SilenceTimeoutSeconds: s.SilenceTimeout,
		AnswerTimeoutSeconds: s.AnswerTimeout, RunTimeoutSeconds: s.RunTimeout, BootTimeoutSeconds: s.BootTimeout,
		ConfigureWaitSeconds: s.ConfigureWait, ConfigureBy: s.ConfigureBy, Core: s.Core, RetentionSeconds: s.Retention,
	}
}

// patchSettings returns the stack's settings, with those that a request names changed.
func (d *draft) patchSettings(request object) *operator.Settings {
	stored, sent := describeSettings(d.Settings), request.at("Settings")
	if sent.names("Core") && len(sent.at("Core")) == 0 {
		stored.Core = nil
	}
	return new(patched(stored, sent))
}

func (c call) newLayer() lifecycle.Layer {
	return lifecycle.Layer{ID: uuid.NewString(), CreatedAt: c.Now()}
}

// putLayer adds or replaces a layer, with those of the spec's fields that are given.
// stored has the attributes that the layer had before the request.
func (d *draft) putLayer(l lifecycle.Layer, spec operator.LayerSpec, stored attributes) {
	if name := cmp.Or(spec.Type, l.Type, layertype.Custom); name != cmp.Or(l.Type, layertype.Custom) {
		// Another type has other attributes.
		l.Type, d.attributes[l.ID], stored = name, nil, nil
		if name == layertype.Custom {
			l.Type = ""
		}
	}
	if spec.TypeAttributes != nil {
		if len(spec.TypeAttributes) == 0 {
			d.attributes[l.ID] = nil
		}
		d.attributes[l.ID] = d.attributes[l.ID].with(spec.TypeAttributes, stored)
	}
	l.Shortname = cmp.Or(spec.Shortname, l.Shortname)
	l.Name = cmp.Or(spec.Name, l.Name, l.Shortname)
	if spec.CustomJson != nil {
		d.json[l.ID] = *spec.CustomJson
	}
	if r, old := spec.CustomRecipes, l.Recipes; r != nil {
		l.Recipes = lifecycle.Recipes{
			Setup: overlayList(old.Setup, r.Setup), Configure: overlayList(old.Configure, r.Configure), Deploy: overlayList(old.Deploy, r.Deploy),
			Undeploy: overlayList(old.Undeploy, r.Undeploy), Shutdown: overlayList(old.Shutdown, r.Shutdown),
		}
	}
	l.Packages, l.TargetGroups = overlayList(l.Packages, spec.Packages), overlayList(l.TargetGroups, spec.TargetGroupArns)
	if spec.EnableAutoHealing != nil {
		l.Heal = *spec.EnableAutoHealing
	}
	if spec.LoadScaling != nil {
		l.LoadScaling = overlayLoadScaling(l, *spec.LoadScaling)
	}
	if spec.LifecycleEventConfiguration != nil {
		shutdown := spec.LifecycleEventConfiguration.Shutdown
		l.ShutdownSeconds = cmp.Or(shutdown.ExecutionTimeout, l.ShutdownSeconds)
		l.Kept = keep(l.Kept, keptDraining{shutdown.DelayUntilElbConnectionsDrained})
	}
	if n := slices.IndexFunc(d.Layers, func(other lifecycle.Layer) bool { return other.ID == l.ID }); n >= 0 {
		d.Layers[n] = l
	} else {
		d.Layers = append(d.Layers, l)
	}
}

func (c call) edit(ctx context.Context, s lifecycle.Stack, change func(*draft) error) error {
	before, err := c.loadDraft(ctx, s)
	if err != nil {
		return err
	}
	after := draft{before.Stack, maps.Clone(before.json), maps.Clone(before.attributes)}
	after.Layers = slices.Clone(after.Layers)
	if err := change(&after); err != nil {
		return err
	}
	return c.save(ctx, before, after)
}

// save checks a draft, and replaces before with it. before is the zero draft for a new stack.
func (c call) save(ctx context.Context, before, after draft) (err error) {
	if err := after.validate(); err != nil {
		return err
	}
	if err := c.checkRecipes(ctx, after.Stack, recipesOfLayers(after.Layers)); err != nil {
		return err
	}
	if err := c.settleTypes(ctx, &after); err != nil {
		return err
	}
	if sha := after.CookbooksSHA256; sha != "" && sha != before.CookbooksSHA256 {
		if kept, err := c.DB.KeepCookbooks(ctx, sha); !kept {
			return cmp.Or(err, invalid("the cookbook archive %s went unused, and has just been deleted; upload it again", sha))
		}
	}
	if !strings.EqualFold(before.Name, after.Name) {
		if other, err := c.DB.StackNamed(ctx, after.Name); err == nil {
			return invalid("there is already a stack named %s; choose another name", other.Name)
		} else if !errors.Is(err, ports.ErrNotFound) {
			return err
		}
	}
	if after.JSONSHA256, err = c.DB.PutCustomJSON(ctx, after.json); err != nil {
		return err
	}
	after.FencedUntil = time.Time{}
	undeploy, err := c.undeployDeleted(ctx, before.Stack, after.Stack)
	if err != nil {
		return err
	}
	write := func(tx *records.Tx, before lifecycle.Stack) {
		tx.PutStack(before, after.Stack)
		undeploy(tx)
	}
	if inTheWay := inDeletedLayers(before.Stack, after.Stack); inTheWay != nil {
		return c.fenced(ctx, before.Stack, inTheWay, write)
	}
	var tx records.Tx
	write(&tx, before.Stack)
	return c.commit(ctx, &tx)
}
