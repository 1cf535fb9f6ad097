package lifecycle

import "encoding/json"

// Stored is part of every record that is written on condition of its version.
type Stored struct {
	// Version is the store's, as of the read; 0 for a record that is not stored yet.
	Version int64 `json:"-"`
}

// SetVersion is for the code that loads records.
func (s *Stored) SetVersion(v int64) { s.Version = v }

// Kept holds the fields of OpsWorks' API that Muster only stores and returns, by their names there.
// Copies of a record share the map, so replace it rather than edit it.
type Kept map[string]json.RawMessage
