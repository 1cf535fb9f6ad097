package lifecycle

import "encoding/json"

// Kept holds fields of OpsWorks' API that no rule reads, by their names there. It is replaced, never edited.
type Kept map[string]json.RawMessage
