package core

import (
	"context"
	"fmt"
	"os"
)

// folders keeps the agent's own folders, with their modes.
type folders struct{}

func (folders) check(_ context.Context, h Host) ([]change, error) {
	var changes []change
	for _, folder := range h.Root.Folders() {
		if info, err := os.Stat(folder.Path); err != nil || info.Mode().Perm() != folder.Mode {
			changes = append(changes, change{fmt.Sprintf("make the folder %s, with mode %04o", folder.Path, folder.Mode), folder.Make})
		}
	}
	return changes, nil
}
