// Package sealed is the stored form of a secret: AES-256-GCM under a data key, which travels with it in wrapped form.
package sealed

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"fmt"

	"muster/shared/ports"
)

const format = 1

type box struct {
	Format int    `json:"format"`
	Key    []byte `json:"key,omitempty"`
	Data   []byte `json:"data"`
}

func newCipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Seal encrypts plain under key, and keeps wrapped, from which Open's caller can get the key again.
func Seal(key, wrapped []byte, owner string, plain []byte) ([]byte, error) {
	aead, err := newCipher(key)
	if err != nil {
		return nil, err
	}
	return json.Marshal(box{format, wrapped, aead.Seal(nil, nil, plain, []byte(owner))})
}

// Open is the inverse of Seal.
func Open(data []byte, owner string, unwrap func(wrapped []byte) (key []byte, err error)) ([]byte, error) {
	var b box
	if err := json.Unmarshal(data, &b); err != nil {
		return nil, fmt.Errorf("a stored secret %w", ports.ErrDamaged)
	}
	if b.Format > format {
		return nil, ports.NewerFormat("a stored secret", b.Format, format)
	}
	key, err := unwrap(b.Key)
	if err != nil {
		return nil, fmt.Errorf("getting a stored secret's key: %w", err)
	}
	aead, err := newCipher(key)
	if err != nil {
		return nil, err
	}
	plain, err := aead.Open(nil, nil, b.Data, []byte(owner))
	if err != nil {
		return nil, fmt.Errorf("a stored secret does not open: it %w, or was sealed with another key", ports.ErrDamaged)
	}
	return plain, nil
}
