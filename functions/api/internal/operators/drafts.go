package operators

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/plan"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/records"
)

func (c call) fresh() definition.Fresh { return definition.Fresh{Now: c.Now(), NewID: uuid.NewString} }

// loadDraft reads all of a stack, with its current configuration, and opens its secrets and its layers' passwords.
func (c call) loadDraft(ctx context.Context, s lifecycle.Stack) (definition.Draft, error) {
	return c.loadDraftOf(ctx, s, s.ConfigurationNumber)
}

func (c call) loadDraftOf(ctx context.Context, s lifecycle.Stack, configuration int64) (definition.Draft, error) {
	return c.openDraft(ctx, s, configuration, func(_, _ string, err error) error { return err })
}

// openDraft passes the error of each part that it cannot read to failed, and does without the part if that returns nil.
func (c call) openDraft(ctx context.Context, s lifecycle.Stack, configuration int64, failed func(kind, name string, err error) error) (d definition.Draft, err error) {
	config, err := c.DB.NumberedConfiguration(ctx, s, configuration)
	if err != nil {
		return d, err
	}
	texts, err := c.DB.CustomJSON(ctx, config.JSONSHA256)
	if err != nil {
		if err := failed("stack", s.Name, err); err != nil {
			return d, err
		}
	}
	opened := map[string]map[string]string{}
	for _, l := range s.Layers {
		if values, err := records.OpenAttributes(ctx, config, l, c.Secrets); err == nil {
			opened[l.ID] = values
		} else if err := failed("layer", l.Shortname, err); err != nil {
			return d, err
		}
	}
	d = definition.Open(s, config, texts, opened)
	if d.Repo, err = c.DB.ChefRepo(ctx, config.ChefRepoSHA256); err != nil {
		if err := failed("chef-repo", s.Name, err); err != nil {
			return d, err
		}
	}
	if d.Secrets, err = records.OpenSecrets(ctx, config, c.Secrets); err != nil {
		err = failed("secrets", s.Name, err)
	}
	return d, err
}

// shownDraft is loadDraft for a reply, which needs no passwords. After an error it lacks what could not be read.
func (c call) shownDraft(ctx context.Context, s lifecycle.Stack) (definition.Draft, error) {
	config, err := c.DB.Configuration(ctx, s)
	texts, textsErr := c.DB.CustomJSON(ctx, config.JSONSHA256)
	return definition.Open(s, config, texts, nil), cmp.Or(err, textsErr)
}

func (c call) edit(ctx context.Context, s lifecycle.Stack, change func(*definition.Draft) error) error {
	before, err := c.loadDraft(ctx, s)
	if err != nil {
		return err
	}
	after := before.Copy()
	if err := change(&after); err != nil {
		return err
	}
	return c.save(ctx, before, after)
}

// save checks a draft, and replaces before with it. before is the zero Draft for a new stack.
func (c call) save(ctx context.Context, before, after definition.Draft) error {
	return c.saveAndPublish(ctx, before, after, plan.Publishing{})
}

func (c call) saveAndPublish(ctx context.Context, before, after definition.Draft, how plan.Publishing) (err error) {
	if err := after.Validate(); err != nil {
		return err
	}
	if err := c.allowJSONSources(before, after, how); err != nil {
		return err
	}
	if err := c.settle(ctx, before, &after); err != nil {
		return err
	}
	if !strings.EqualFold(before.Name, after.Name) {
		if other, err := c.DB.StackNamed(ctx, after.Name); err == nil {
			return refuse.Invalid("there is already a stack named %s; choose another name", other.Name)
		} else if !errors.Is(err, ports.ErrNotFound) {
			return err
		}
	}
	after.FencedUntil = time.Time{}
	publish, err := c.publish(ctx, before, &after, how)
	if err != nil {
		return err
	}
	undeploy, err := c.undeployDeleted(ctx, before.Stack, after.Stack)
	if err != nil {
		return err
	}
	write := func(tx *records.Tx, before lifecycle.Stack) {
		tx.PutStack(before, after.Stack)
		publish(tx)
		undeploy(tx)
	}
	if inTheWay := inDeletedLayers(before.Stack, after.Stack); inTheWay != nil {
		return c.fenced(ctx, before.Stack, inTheWay, write)
	}
	var tx records.Tx
	write(&tx, before.Stack)
	return c.commit(ctx, &tx)
}

// settle checks a valid draft against its cookbooks, completes it from them, and keeps retention from deleting them.
func (c call) settle(ctx context.Context, before definition.Draft, after *definition.Draft) error {
	sha := after.CookbooksSHA256
	if sha == "" {
		after.Settle(func(string) bool { return false }, rand.Text)
		return definition.CheckRecipes(after.RecipeLists(), after.Checker(nil))
	}
	index, err := c.index(ctx, sha)
	if err != nil {
		return err
	}
	after.Settle(index.Has, rand.Text)
	if err := definition.CheckRecipes(after.RecipeLists(), after.Checker(index)); err != nil || sha == before.CookbooksSHA256 {
		return err
	}
	if kept, err := c.DB.KeepCookbooks(ctx, sha); !kept {
		return cmp.Or(err, refuse.Invalid("the cookbook archive %s went unused, and has just been deleted; upload it again", sha))
	}
	return nil
}
