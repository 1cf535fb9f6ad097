package records

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"muster/shared/lifecycle"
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

// PutConfiguredStack is PutStack with a new configuration, which it numbers and makes current.
func (tx *Tx) PutConfiguredStack(before, after lifecycle.Stack, c lifecycle.Configuration) {
	if before.Migrated != nil {
		// A command may have pinned it. No run reads its attributes, among which format 1 had passwords in the clear.
		first := *before.Migrated
		first.Layers = map[string]lifecycle.LayerConfiguration{}
		for id, l := range before.Migrated.Layers {
			l.Attributes = nil
			first.Layers[id] = l
		}
		tx.put(configurationKey(before.ID, first.Number), 0, first)
	}
	c.StackID, c.Number = after.ID, before.ConfigurationNumber+1
	after.ConfigurationNumber, after.Migrated = c.Number, nil
	tx.put(configurationKey(c.StackID, c.Number), 0, c)
	tx.PutStack(before, after)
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

func (crypt Crypt) configuration(ctx context.Context, c *lifecycle.Configuration) error {
	for id, l := range c.Layers {
		if err := crypt.each(ctx, c.StackID, &l.SealedAttributes); err != nil {
			return err
		}
		c.Layers[id] = l
	}
	return nil
}

// replaced reports whether a record is known to be a configuration that its stack no longer has as its current one.
func (db DB) replaced(ctx context.Context, r ports.Record) bool {
	c, err := open[lifecycle.Configuration](r)
	s, stackErr := db.Stack(ctx, c.StackID)
	return err == nil && (errors.Is(stackErr, ports.ErrNotFound) || stackErr == nil && c.Number < s.ConfigurationNumber)
}

// configurationExpired keeps a replaced configuration for as long as a command that pinned it may run, and an hour more.
func (j *judge) configurationExpired(ctx context.Context, c lifecycle.Configuration) (bool, error) {
	s, err := j.db.Stack(ctx, c.StackID) // afresh, as the stack may be newer than what is remembered
	if err != nil || c.Number >= s.ConfigurationNumber {
		return errors.Is(err, ports.ErrNotFound), ports.UnlessMissing(err)
	}
	next, err := j.db.NumberedConfiguration(ctx, s, c.Number+1) // which is zero if it has expired itself
	longestRun := s.Settings.Filled().RunTimeout
	for _, l := range s.Layers {
		longestRun = max(longestRun, l.ShutdownTimeout())
	}
	return j.now.Sub(next.CreatedAt) >= time.Duration(longestRun)*time.Second+time.Hour, ports.UnlessMissing(err)
}
