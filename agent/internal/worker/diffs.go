package worker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/agent/internal/secret"
	"muster/agent/internal/state"
)

// secretDiffs picks the diffs that hold a secret, and all later ones of the same file:
// a secret that the stack has dropped is known no longer, but is still in the lines that go.
// It marks those files in dir, unless that is read-only.
func secretDiffs(log *secret.Writer, dir string, readOnly bool) func(diff string) (bool, error) {
	return func(diff string) (bool, error) {
		if diff == "" {
			return false, nil
		}
		secrets := log.Secrets()
		_, rest, _ := strings.Cut(diff, "\n+++ ")
		file, _, _ := strings.Cut(rest, "\n")
		mark := secretMark(dir, file)
		if _, err := os.Stat(mark); !errors.Is(err, fs.ErrNotExist) {
			return true, err
		}
		if holds := secrets.In(diff); !holds || readOnly {
			return holds, nil
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return true, err
		}
		return true, state.Save(mark, map[string]string{"file": secrets.Hide(file)})
	}
}

func secretMark(dir, file string) string {
	return filepath.Join(dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(file))))
}

// secretFiles picks the files that secretDiffs has marked in dir.
func secretFiles(dir string) func(path string) bool {
	return func(path string) bool {
		_, err := os.Stat(secretMark(dir, path))
		return !errors.Is(err, fs.ErrNotExist)
	}
}
