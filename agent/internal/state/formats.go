package state

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
)

// errNewer says that a later agent wrote a state file.
var errNewer = errors.New("install a newer muster-agent")

// CheckFormats fails if a later agent has been at work here. Some files count as missing when they
// cannot be read, and would then be overwritten, so an agent must ask this before it starts.
func (r Root) CheckFormats() error {
	entries, err := os.ReadDir(r.State())
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			if err := Load(r.State(entry.Name()), new(json.RawMessage)); errors.Is(err, errNewer) {
				return err
			}
		}
	}
	return err
}
