package records

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
)

func configurationKey(stackID string, number int64) ports.Key {
	return ports.Key{Partition: stackKey(stackID).Partition, Sort: fmt.Sprintf("configuration#%012d", number)}
}

// Configuration reads a stack's current configuration.
func (db DB) Configuration(ctx context.Context, s lifecycle.Stack) (lifecycle.Configuration, error) {
	return db.NumberedConfiguration(ctx, s, s.ConfigurationNumber)
}

// NumberedConfiguration reads one that a command has pinned.
func (db DB) NumberedConfiguration(ctx context.Context, s lifecycle.Stack, number int64) (lifecycle.Configuration, error) {
	if s.Migrated != nil && s.Migrated.Number == number {
		return *s.Migrated, nil
	}
	return get[lifecycle.Configuration](ctx, db, configurationKey(s.ID, number))
}

// PutConfiguration stores a new configuration. The same commit must write the stack that names it.
func (tx *Tx) PutConfiguration(c lifecycle.Configuration) {
	tx.put(configurationKey(c.StackID, c.Number), 0, c)
}

func previewKey(deploymentID string) ports.Key {
	return ports.Key{Partition: deploymentKey(deploymentID).Partition, Sort: "preview"}
}

// Preview reads the configuration of a deployment that previews one. It has no number.
func (db DB) Preview(ctx context.Context, deploymentID string) (lifecycle.Configuration, error) {
	return get[lifecycle.Configuration](ctx, db, previewKey(deploymentID))
}

// PutPreview stores that configuration.
func (tx *Tx) PutPreview(deploymentID string, c lifecycle.Configuration) {
	tx.put(previewKey(deploymentID), 0, c)
}

// OpenAttributes returns the attributes of a layer, with its passwords in the clear.
func OpenAttributes(ctx context.Context, c lifecycle.Configuration, l lifecycle.Layer, keys ports.Secrets) (map[string]string, error) {
	stored, opened := c.Layers[l.ID], map[string]string{}
	maps.Copy(opened, stored.Attributes)
	if stored.SealedAttributes == nil {
		return opened, nil
	}
	plain, err := keys.Open(ctx, c.StackID, stored.SealedAttributes)
	if err == nil {
		err = json.Unmarshal(plain, &opened)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the passwords of the layer %s: %w", l.Shortname, err)
	}
	return opened, nil
}

// OpenSecrets returns a configuration's secrets for recipes, in the clear.
func OpenSecrets(ctx context.Context, c lifecycle.Configuration, keys ports.Secrets) (secrets []operator.Secret, err error) {
	if c.SealedSecrets == nil {
		return nil, nil
	}
	plain, err := keys.Open(ctx, c.StackID, c.SealedSecrets)
	if err == nil {
		err = json.Unmarshal(plain, &secrets)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the stack's secrets: %w", err)
	}
	return secrets, nil
}

func (crypt Crypt) configuration(ctx context.Context, c *lifecycle.Configuration) error {
	for id, l := range c.Layers {
		if err := crypt.each(ctx, c.StackID, &l.SealedAttributes); err != nil {
			return err
		}
		c.Layers[id] = l
	}
	return crypt.each(ctx, c.StackID, &c.SealedSecrets)
}

// replaced reports whether a record is known to be a configuration that is neither its stack's current one nor its candidate.
func (db DB) replaced(ctx context.Context, r ports.Record, in snapshot) bool {
	c, err := open[lifecycle.Configuration](r)
	s, stackErr := in.stack(ctx, db, c.StackID)
	return err == nil && (errors.Is(stackErr, ports.ErrNotFound) || stackErr == nil && c.Number != s.ConfigurationNumber && c.Number != s.Candidate.Number)
}

// configurationExpired keeps those that the stack, a host or a running deployment names. Any other is kept for as
// long as a command that pinned it before the next one was made may run, and an hour more.
func (j *judge) configurationExpired(ctx context.Context, c lifecycle.Configuration) (bool, error) {
	s, err := j.db.Stack(ctx, c.StackID) // afresh, as the stack may be newer than what is remembered
	if err != nil || s.Keeps(c.Number) {
		return errors.Is(err, ports.ErrNotFound), ports.UnlessMissing(err)
	}
	next, err := j.db.NumberedConfiguration(ctx, s, c.Number+1) // which is zero if there is none
	longestRun := s.Settings.Filled().RunTimeout
	for _, l := range s.Layers {
		longestRun = max(longestRun, l.ShutdownTimeout())
	}
	if ports.UnlessMissing(err) != nil || j.now.Sub(next.CreatedAt) < time.Duration(longestRun)*time.Second+time.Hour {
		return false, ports.UnlessMissing(err)
	}
	named, err := remembered(ctx, j.configurations, s.ID, j.db.namedConfigurations)
	return err == nil && !named[c.Number], err
}

// namedConfigurations has the numbers that a stack's running deployments and hosts name. They are read in the order in which a number passes between them.
func (db DB) namedConfigurations(ctx context.Context, stackID string) (map[int64]bool, error) {
	ids, _, err := db.RunningDeploymentIDs(ctx, stackID, Page{})
	if err != nil {
		return nil, err
	}
	running, err := Each(ids, func(id string) (lifecycle.Deployment, error) { return db.Deployment(ctx, id) })
	if err != nil {
		return nil, err
	}
	rows, _, err := db.Rows(ctx, stackID, Page{})
	named := map[int64]bool{}
	for _, d := range running {
		named[d.Configuration] = true
	}
	for _, r := range rows {
		named[r.Installed.Configuration.Number], named[r.Installed.Mixed] = true, true
	}
	return named, err
}
