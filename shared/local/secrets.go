package local

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"muster/shared/sealed"
)

const keyBytes = 32

// Secrets is a ports.Secrets under the key in a file.
type Secrets struct{ key []byte }

// OpenSecrets reads the key file, or makes it.
func OpenSecrets(path string) (Secrets, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key := make([]byte, keyBytes)
		_, _ = rand.Read(key) // it never fails
		return Secrets{key}, renameio.WriteFile(path, []byte(hex.EncodeToString(key)+"\n"), 0o600)
	} else if err != nil {
		return Secrets{}, err
	}
	key, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(key) != keyBytes {
		return Secrets{}, fmt.Errorf("%s is not a key of %d hex digits; restore it from a backup, as stored secrets open with no other", path, 2*keyBytes)
	}
	return Secrets{key}, nil
}

// Seal implements ports.Secrets.
func (s Secrets) Seal(_ context.Context, owner string, plain []byte) ([]byte, error) {
	return sealed.Seal(s.key, nil, owner, plain)
}

// Open implements ports.Secrets.
func (s Secrets) Open(_ context.Context, owner string, data []byte) ([]byte, error) {
	return sealed.Open(data, owner, func([]byte) ([]byte, error) { return s.key, nil })
}
