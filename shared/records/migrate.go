package records

import (
	"encoding/json"
	"fmt"

	"muster/shared/lifecycle"
)

// migrate brings a record that was read in an earlier format to the present one. Its next write stores it so.
func migrate(record any, from int) error {
	if s, ok := record.(*lifecycle.Stack); ok && from < 2 {
		return takeLayerAttributes(s)
	}
	return nil
}

// takeLayerAttributes moves the Attributes that format 1 had among each layer's kept fields.
func takeLayerAttributes(s *lifecycle.Stack) error {
	for n := range s.Layers {
		l := &s.Layers[n]
		if kept, ok := l.Kept["Attributes"]; ok {
			if err := json.Unmarshal(kept, &l.Attributes); err != nil {
				return fmt.Errorf("the attributes of the layer %s are damaged: %w", l.Shortname, err)
			}
			delete(l.Kept, "Attributes")
		}
	}
	return nil
}
