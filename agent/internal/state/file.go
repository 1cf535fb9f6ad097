package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const format = 1

// ErrTorn says that a state file is not whole.
var ErrTorn = errors.New("the file is damaged")

type envelope[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

// Save writes a value as a state file.
func Save(path string, value any) error {
	data, err := json.Marshal(envelope[any]{format, value})
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// Write writes a private file, atomically and durably.
func Write(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir), renameio.IgnoreUmask()); err != nil {
		return err
	}
	return SyncDir(dir)
}

// Load reads a state file. Its error wraps fs.ErrNotExist or ErrTorn where those apply.
func Load(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file envelope[json.RawMessage]
	if json.Unmarshal(data, &file) != nil || file.Format < 1 {
		return fmt.Errorf("%s: %w", path, ErrTorn)
	}
	if file.Format > format {
		return fmt.Errorf("%s has format %d, and this agent reads up to format %d; %w", path, file.Format, format, errNewer)
	}
	if json.Unmarshal(file.Data, value) != nil {
		return fmt.Errorf("%s: %w", path, ErrTorn)
	}
	return nil
}

// SyncDir makes the names in a folder durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
