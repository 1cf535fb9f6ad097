package records

import (
	"encoding/json"
	"fmt"

	"muster/shared/lifecycle"
	"muster/shared/ports"
)

// migrate brings a record that was read in an earlier format to the present one. Its next write stores it so.
func migrate(record any, _ int, data []byte) error {
	if s, ok := record.(*lifecycle.Stack); ok && s.ConfigurationNumber == 0 {
		return takeConfiguration(s, data)
	}
	return nil
}

// takeConfiguration gathers the fields that format 1 had in the stack's own record, where a layer's Attributes were among its kept fields.
func takeConfiguration(s *lifecycle.Stack, data []byte) error {
	var old envelope[struct {
		lifecycle.Configuration
		Layers []lifecycle.LayerConfiguration `json:"layers"`
	}]
	if err := json.Unmarshal(data, &old); err != nil {
		return fmt.Errorf("the stack %s %w: %w", s.Name, ports.ErrDamaged, err)
	}
	c := old.Record.Configuration
	c.StackID, c.Number, c.Layers = s.ID, 1, map[string]lifecycle.LayerConfiguration{}
	for n, l := range s.Layers {
		content := old.Record.Layers[n]
		if kept, ok := l.Kept["Attributes"]; ok {
			if err := json.Unmarshal(kept, &content.Attributes); err != nil {
				return fmt.Errorf("the attributes of the layer %s are damaged: %w", l.Shortname, err)
			}
			delete(l.Kept, "Attributes")
		}
		c.Layers[l.ID] = content
	}
	s.ConfigurationNumber, s.Migrated = c.Number, &c
	return nil
}
